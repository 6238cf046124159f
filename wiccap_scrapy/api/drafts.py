"""A rule that a tool has just written, with what the tool has to say about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from wiccap_scrapy.api.extraction import extract_page
from wiccap_scrapy.api.outcomes import AuthoringError
from wiccap_scrapy.api.pages import Source, address_of
from wiccap_scrapy.direct.direct import DirectRule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code, Problem
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.start_url import url_of_file
from wiccap_scrapy.rule.writer import write_rule

_DOUBTFUL = 0.5  # Below this, a node is more likely wrong than right.
_ENOUGH_SOURCE = 350_000


@dataclass(frozen=True)
class Draft:
    rule: Rule
    warnings: Sequence[str]
    pages: Sequence[Page] = ()  # Those that it was made from, and that its root can read.
    confidences: Mapping[str, float] = field(default_factory=dict)
    direct: DirectRule | None = None  # What came of looking at the pages in a browser.

    def doubts(self) -> Iterator[Problem]:
        """Yields all that the command would warn of, in its preview and after it."""
        plan = compile_rule(self.rule)
        for node in plan.nodes:
            if doubt := doubt_about(node, self.confidences):
                yield plan.problem(Code.DOUBTFUL_NODE, node, self.pages[0].url, f"It is {doubt}.")
        if self.direct:
            yield from (Problem(Code.SUSPECT_RULE, text) for text in (*key_notes(self.direct), *self.direct.warnings))
        else:
            own = compile_rule(replace(self.rule, root=on_its_page(self.rule.root)))
            for line in (line for page in first_few(self.pages) for line in extract_page(own, page).problems):
                yield Problem(line.code, str(line), url=line.url)
        yield from (Problem(Code.SUSPECT_RULE, warning) for warning in self.warnings)


def doubt_about(node: NodePlan, confidences: Mapping[str, float]) -> str:
    confidence = next((confidences[key] for key in keys_of(node) if key in confidences), 1)
    return f"doubtful ({confidence:.0%} sure): check it" if confidence < _DOUBTFUL else ""


def keys_of(node: NodePlan) -> tuple[str, ...]:
    """The ways in which a tool may name a node: by its path, by its path below the root, or by its name."""
    return node.path, node.path.partition("/")[2], node.name


def key_notes(direct: DirectRule) -> list[str]:
    return [
        f"The site's key was not copied into the rule. Before a run, set the environment variable {variable} to "
        f"the key that the page sends in {name}, which a browser's network tab shows."
        for variable, name in direct.variables.items()
    ]


def first_few(pages: Sequence[Page]) -> list[Page]:
    """Returns as many pages as a rule can be tried on quickly."""
    before = accumulate((len(page.source) for page in pages), initial=0)
    return [page for page, size in zip(pages, before, strict=False) if size < _ENOUGH_SOURCE]


def on_its_page(node: Node) -> Node:
    """Returns the node without the Sections and Items behind links, which a preview does not follow."""
    own = (child for child in node.children if child.repetitive or not any(isinstance(s, Link) for s in child.steps))
    return replace(node, children=tuple(map(on_its_page, own)))


def with_start(rule: Rule, source: Source, output: Path | None) -> Rule:
    """Gives the root its Url, if the page has one. With no `output` for a path to be relative to, that is absolute."""
    known = address_of(source) if isinstance(source, Page) else source
    url = url_of_file(known, output) if isinstance(known, Path) else known
    return replace(rule, root=replace(rule.root, steps=(Link(url=literal(url)), *rule.root.steps))) if url else rule


def as_written(rule: Rule, output: Path | None) -> Rule:
    """The rule as it will be read back. Raises RuleError if it would not load."""
    return compile_rule(read_rule(write_rule(rule), output)).rule


def loadable(rule: Rule, output: Path | None, refusal: str) -> Rule:
    """Does as `as_written` does, but raises AuthoringError, as the fault is not in a rule of the user's."""
    try:
        return as_written(rule, output)
    except RuleError as error:
        raise AuthoringError(f"{refusal}\n{error}") from None
