"""A value that the rule sent in a form to reach this page."""

from collections.abc import Sequence

from wiccap_scrapy.page.scopes import Plain, Scope


class SentInput:
    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        values = scope.page.inputs.get(self.name, ())
        return [Plain(scope.page, value) for value in values[: None if every else 1]]
