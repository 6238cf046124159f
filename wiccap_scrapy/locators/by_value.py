"""An Item's Value: a template that is filled from Params, from the page's own facts and from other Items."""

import re
from collections.abc import Sequence

from wiccap_scrapy.page.scopes import Plain, Scope

_NAME = r"[^\W\d][\w-]*|(?:page|item|env):[^{}]*"
_PLACEHOLDER = re.compile(rf"\{{(\{{(?:{_NAME})\}})\}}|\{{({_NAME})\}}")


def placeholders_in(template: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(template) if match[2]]


class Template:
    def __init__(self, template: str) -> None:
        self.template = template
        self.names = placeholders_in(template)

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        """Returns the filled template, or nothing if it names an Item that has no value."""
        texts = scope.page.placeholders
        if any(texts.get(name) is None for name in self.names):
            return []
        return [Plain(scope.page, _PLACEHOLDER.sub(lambda match: match[1] or texts[match[2]] or "", self.template))]
