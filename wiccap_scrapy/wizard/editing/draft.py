"""One version of the rule being edited: its text, and the tree that is read from it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.source import MAX_RULE_BYTES
from wiccap_scrapy.rule.text.editing import edited_text
from wiccap_scrapy.rule.text.encoding import as_kept
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.rule.writer import write_rule

EMPTY_RULE = Rule(Node("Wiccap", "Site"))

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Draft:
    """`xml` is any text, just as Save writes it. If it gives no tree, `rule` is the last one, with that problem."""

    rule: Rule
    xml: str

    @classmethod
    def of_xml(cls, xml: str, path: Path | None, last: Rule = EMPTY_RULE) -> "Draft":
        try:
            return cls(read_rule(xml, path), xml)
        except RuleError as error:
            problem = replace(error.problems[0], code=Code.MALFORMED_XML)
            return cls(replace(last, path=path, problems=(problem,)), xml)

    @classmethod
    def of_rule(cls, rule: Rule, path: Path | None) -> "Draft":
        return cls.of_xml(write_rule(rule), path)

    @property
    def is_readable(self) -> bool:
        return all(problem.code != Code.MALFORMED_XML for problem in self.rule.problems)

    def editable(self) -> Rule:
        if errors := self.rule.errors:
            raise EditError(f"Line {errors[0].line}: {errors[0].message} Mend that in the rule's XML first.")
        return self.rule

    def edited(self, changed: Rule) -> "Draft":
        return Draft.of_xml(edited_text(self.editable(), changed), self.rule.path)

    def retyped(self, shown: str) -> "Draft":
        """Takes the text of an editor, which knows no byte order mark and only one kind of line end."""
        if len(shown) > MAX_RULE_BYTES:
            raise EditError(f"The text is larger than a rule's limit of {MAX_RULE_BYTES >> 20} MB. Shorten it.")
        return Draft.of_xml(as_kept(_HALF_A_CHARACTER.sub("\ufffd", shown), self.xml), self.rule.path, self.rule)
