"""One version of the rule being edited, as a tree and as XML."""

import re
from dataclasses import dataclass
from pathlib import Path

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.tree import CONTROL_CHARACTER, EditError
from wiccap_scrapy.rule.writer import NOT_IN_XML, write_rule

_DECLARED_ENCODING = re.compile(r"""(<\?xml\s[^>]*encoding\s*=\s*["'])[\w.-]+""")


@dataclass(frozen=True, eq=False)
class Draft:
    """A rule with the XML that it was read from, so that a problem's line names a node and what is saved opens."""

    rule: Rule
    xml: str

    @classmethod
    def of_rule(cls, rule: Rule, path: Path | None) -> "Draft":
        xml = write_rule(rule)
        if NOT_IN_XML.search(xml):
            raise EditError(CONTROL_CHARACTER)
        try:
            reread = read_rule(xml.encode(), path)
        except RuleError as error:
            raise EditError(error.problems[0].message) from None
        if reread.problems:
            raise EditError(reread.problems[0].message)
        return cls(reread, xml)

    @classmethod
    def of_xml(cls, xml: str, path: Path | None) -> "Draft":
        """Reads typed XML. If the reader rejects a part of it, the text is kept as it was written."""
        xml = _DECLARED_ENCODING.sub(r"\1UTF-8", xml.removeprefix("\ufeff"), count=1)
        rule = read_rule(xml.encode(errors="surrogatepass"), path)
        return cls(rule, xml) if rule.problems else cls.of_rule(rule, path)

    def editable(self) -> Rule:
        if problems := self.rule.problems:
            raise EditError(
                f"Line {problems[0].line}: {problems[0].message} An edit here would lose that part of the file, "
                "so mend it in the rule's XML first."
            )
        return self.rule
