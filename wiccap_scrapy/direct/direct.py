"""Rewrites a rule that was made on rendered pages, so that it needs a browser only where nothing else will do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from wiccap_scrapy.direct.access import Key, variables_for, with_variables
from wiccap_scrapy.direct.facts import facts_from_api, facts_on
from wiccap_scrapy.direct.lists import ApiList, ListFinder
from wiccap_scrapy.direct.parts import is_list, is_on_page, put_together, reads_page_itself, taken_apart
from wiccap_scrapy.direct.rendered import RenderedSite
from wiccap_scrapy.direct.rows import first_link
from wiccap_scrapy.direct.shown_list import ShownList
from wiccap_scrapy.direct.trial import NeedsBrowser, Visit, replay, try_out
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import ByJson, Link, Node, Rule
from wiccap_scrapy.rule.tree import free_name

_SAMPLES = 4  # Pages behind each link.
_MOST_LOST = 3  # A heading, a count and a line of text. A page with more facts is about those.


@dataclass(frozen=True)
class DirectRule:
    rule: Rule
    notes: tuple[str, ...]  # Where the data comes from, and why a browser is needed if it is.
    warnings: tuple[str, ...]
    variables: Mapping[str, str]  # The header or parameter whose value each environment variable must hold.
    pages: Mapping[str, Sequence[Page]]  # What the rule read in a last replay, by the path of each node with a link.


def direct_rule(
    rule: Rule,
    site: RenderedSite,
    may_drop: bool = False,
    on_progress: Callable[[str], None] = lambda _: None,
    buttons: Sequence[str] = (),
) -> DirectRule:
    """Returns the rule for the plain pages or their API, with rendered links where neither has the data.

    `rule` has its root link, and was made on pages from `site`. With `may_drop`, a list may lose a few fields that its
    API lacks, and its page a heading, with a warning. `buttons` are selectors for the controls that are known to bring
    more rows.
    """
    return _Rewriter(rule, site, may_drop, on_progress, buttons).rewrite()


class _Rewriter:
    def __init__(
        self, rule: Rule, site: RenderedSite, may_drop: bool, say: Callable[[str], None], buttons: Sequence[str]
    ) -> None:
        self.rule = rule
        self.site = site
        self.may_drop = may_drop
        self.say = say
        self.buttons = buttons
        self.visits = try_out(rule, site.seen, _SAMPLES).visits
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.keys: list[Key] = []
        self.api_links: list[Link] = []
        self.hosts = {host_of(visit.fetch.url) for visit in self.visits[rule.name]}

    def rewrite(self) -> DirectRule:
        root = self._node(self.rule.root, self.rule.name, is_once=True)
        hosts = tuple(sorted(filter(None, self.hosts))) if len(self.hosts) > 1 else ()
        rule = replace(self.rule, root=root, hosts=self.rule.hosts + hosts)
        self.say("Trying the rule")
        trial = replay(rule, self.site, most=2)
        self.warnings += [f"The rule was tried, and gave an error: {error}" for error in trial.errors]
        variables = variables_for(self.keys)
        return DirectRule(
            replace(rule, root=with_variables(root, variables)),
            tuple(self.notes),
            tuple(self.warnings),
            {name: key.name for name, key in variables.items()},
            {path: [visit.page for visit in visits] for path, visits in trial.visits.items()},
        )

    def _node(self, node: Node, path: str, is_once: bool) -> Node:
        """Rewrites what a node reads behind its link, and then its children. `is_once` says that it has one page."""
        is_once = is_once and not node.repetitive
        visits = self.visits.get(path, [])
        is_undecided = first_link(node) not in (None, *self.api_links)
        if is_undecided and not visits:
            node = _in_browser(node, (), is_once)
        elif is_undecided and visits[0].page.kind == "html":
            node = self._linked(node, path, is_once)
        children = tuple(self._node(child, f"{path}/{child.name}", is_once) for child in node.children)
        return replace(node, children=children)

    def _linked(self, node: Node, path: str, is_once: bool) -> Node:
        """Returns a node that reads the plain pages or an API if it can, and otherwise the rendered pages."""
        visits = self.visits[path]
        self.say(f"Looking for the data behind {visits[0].fetch.url}")
        _, parts = taken_apart(node)
        may_move = is_once and not reads_page_itself(node)
        finders = {part.name: self._finder(part, path, visits) for part in parts if is_list(part)}
        facts = [part for part in parts if part.name not in finders and is_on_page(part)]
        plain = self._plain_pages(visits)
        located, lost = _found_and_lost(facts, plain, visits)
        try:
            if (lost or len(plain) < len(visits)) and not finders and not reads_page_itself(node):
                return self._facts_from_api(node, facts, visits, path)
            lists = {name: self._list(finder, plain, may_move) for name, finder in finders.items()}
            if lost:
                self._give_up(lost, path, list(finders.values()) if may_move else [])
                node, lists = _without(lost, node, lists)
        except NeedsBrowser as error:
            self.notes.append(f"{path} needs a browser. {error}")
            return _in_browser(node, [finder.shown for finder in finders.values()], is_once)
        self.warnings += [warning for finder in finders.values() for warning in finder.warnings]
        return self._without_browser(node, path, located, lists)

    def _give_up(self, lost: Sequence[Node], path: str, finders: Sequence[ListFinder]) -> None:
        """Warns of facts, such as a list's heading, that are not worth a browser. Raises NeedsBrowser for others."""
        names = ", ".join(fact.name for fact in lost)
        are_slight = len(lost) <= _MOST_LOST and all(each.kind == "Item" and not first_link(each) for each in lost)
        has_main_list = bool(finders) and all(finder.shown.is_main for finder in finders)
        if not (self.may_drop and has_main_list and are_slight):
            raise NeedsBrowser(f"The plain page lacks {names}.")
        self.warnings.append(f"{path} leaves out {names}, for which alone it would need a browser.")

    def _plain_pages(self, visits: Sequence[Visit]) -> list[Page]:
        """Fetches the visited pages again, with no browser and none of its cookies."""
        self.site.source.forget()
        fetches = [each.fetch for each in visits if not each.fetch.rendering]  # A hash route has no plain page.
        return [page for page in self.site.source.fetch(fetches) if isinstance(page, Page)]

    def _without_browser(
        self, node: Node, path: str, facts: Sequence[Node], lists: Mapping[str, Node | ApiList]
    ) -> Node:
        """Returns the node with these facts and lists in the place of those that were found on the rendered page."""
        way, parts = taken_apart(node)
        changed = {each.name: [each] for each in facts}
        for name, found in lists.items():
            if not isinstance(found, ApiList):
                changed[name] = [found]
                continue
            self._note_api(f"{path}/{name}", found.link, found.keys)
            nodes = _counted(found, [part.name for part in parts])
            if len(parts) == 1:
                return replace(node, steps=(*way, found.link) if found.needs_page else (found.link,), children=nodes)
            changed[name] = [replace(each, steps=(found.link, *each.steps)) for each in nodes]
        if not any(isinstance(found, ApiList) for found in lists.values()):
            self.notes.append(f"{path} needs no browser, as the plain page holds its data.")
        return put_together(node, way, [each for part in parts for each in changed.get(part.name, [part])])

    def _finder(self, region: Node, path: str, visits: Sequence[Visit]) -> ListFinder:
        next_pages = [visit.page for visit in self.visits.get(f"{path}/{region.name}", ())]
        shown = ShownList(region, visits[0].fetch, self.site, next_pages, self.buttons)
        if shown.side_rows:
            self.warnings.append(
                f"{path}/{region.name} leaves out {shown.side_rows} like rows beside the list, "
                "which stay as they are when it is paged."
            )
        return ListFinder(shown, self.may_drop)

    def _list(self, finder: ListFinder, plain: Sequence[Page], may_move: bool) -> Node | ApiList:
        if plain and (region := finder.on_plain_page(plain[0])):
            return region
        if not may_move:
            raise NeedsBrowser("The plain page lacks rows. An API is sought only for a list that the rule reads once.")
        return finder.from_api()

    def _facts_from_api(self, node: Node, facts: Sequence[Node], visits: Sequence[Visit], path: str) -> Node:
        *way, link = node.steps
        assert isinstance(link, Link)
        found = facts_from_api(link, facts, visits, self.site)
        self._note_api(path, found.link, found.keys)
        located = {each.name: each for each in found.nodes}
        steps = (*way, link, found.link) if found.needs_page else (*way, found.link)
        return replace(node, steps=steps, children=tuple(located.get(each.name, each) for each in node.children))

    def _note_api(self, path: str, link: Link, keys: Sequence[Key]) -> None:
        self.keys += keys
        self.api_links.append(link)
        self.hosts.add(host_of(link.url or ""))
        self.notes.append(f"{path} needs no browser, as it asks {(link.url or '').partition('?')[0]} for its data.")


def _found_and_lost(
    facts: Sequence[Node], plain: Sequence[Page], visits: Sequence[Visit]
) -> tuple[list[Node], list[Node]]:
    """Returns the facts as the plain pages have them, and those that they lack."""
    found = {fact.name: facts_on(plain, [fact], visits) for fact in facts if len(plain) == len(visits)}
    lost = [fact for fact in facts if not found.get(fact.name)]
    return [each for nodes in found.values() for each in nodes or ()], lost


def _without(
    lost: Sequence[Node], node: Node, lists: Mapping[str, Node | ApiList]
) -> tuple[Node, dict[str, Node | ApiList]]:
    """Returns the node without these facts, and its lists without a Total that names one of them."""
    names = {fact.name for fact in lost}

    def uncounted(found: Node | ApiList) -> Node | ApiList:
        region = found.region if isinstance(found, ApiList) else found
        region = replace(region, total=None) if region.total in names else region
        return found._replace(region=region) if isinstance(found, ApiList) else region

    children = tuple(child for child in node.children if child.name not in names)
    return replace(node, children=children), {name: uncounted(found) for name, found in lists.items()}


def _counted(found: ApiList, taken: Sequence[str]) -> tuple[Node, ...]:
    """Returns the list's Region, after an Item for its Total if the API has a count."""
    if found.total is None:
        return (found.region,)
    count = Node("Item", free_name("total", taken), (ByJson(found.total),))
    return count, replace(found.region, total=count.name)


def _in_browser(node: Node, lists: Sequence[ShownList], is_once: bool) -> Node:
    """Returns the node with its last link rendered, and with what its lists need to bring all their rows."""
    (*way, link), parts = taken_apart(node)
    assert isinstance(link, Link)
    regions = {}
    for shown in lists:
        regions[shown.region.name], actions = shown.in_browser()
        # Of many pages, one may have an empty list, and waiting for its rows would be an error.
        wait_for = shown.row_css if is_once else None
        link = replace(link, wait_for=wait_for, actions=tuple(dict.fromkeys(link.actions + actions)))
    return put_together(node, (*way, replace(link, render=True)), [regions.get(part.name, part) for part in parts])
