"""The main content of a page or of a part of it, without menus, comments and adverts."""

from collections.abc import Sequence

from wiccap_scrapy.page.main_content import main_markup
from wiccap_scrapy.page.scopes import Markup, Scope, WholePage


class MainContent:
    def find(self, scope: Scope, every: bool) -> Sequence[Scope]:
        html = scope.source() if isinstance(scope, WholePage) else f"<html><body>{scope.source()}</body></html>"
        markup = main_markup(html)
        return [Markup(scope.page, markup)] if markup else []
