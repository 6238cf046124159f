"""Asks for the secrets that a rule names, and that neither the environment nor the user has given."""

import os
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.typed_secrets import destinations, hosts_named_by, is_for_login


def wanted_secrets(session: Session) -> list[dict[str, Any]]:
    """Returns each variable to ask for, with the hosts that get it. After a failed login, the Login's are too."""
    connection = session.store.connection
    if (plan := connection.plan) is None:
        return []
    typed, has_failed = connection.secrets.for_plan(plan), _login_failure(session) is not None
    return [
        {"name": name, "hosts": [host_of(url), *hosts_named_by(name, plan)], "refused": is_set}
        for name, url in destinations(plan).items()
        if not (is_set := bool(typed.get(name) or os.environ.get(name))) or (has_failed and is_for_login(plan, name))
    ]


def enter_secrets(session: Session, values: Mapping[str, str]) -> None:
    """Takes the values, and tries them on the start page. If the login fails, they are dropped again."""
    store, plan = session.store, session.store.connection.plan
    if plan is None or not values.keys() <= destinations(plan).keys():
        raise EditError("The rule does not ask for that secret.")
    if not all(values.values()):
        raise EditError("Fill in each field.")
    before = deepcopy(store.connection.secrets)
    for name, value in values.items():
        store.set_secret(name, value, plan, hosts_named_by(name, plan))
    session.browser.pages.changes += 1
    session.browser.visit(plan.start)
    if failure := _login_failure(session):
        reason = store.connection.masked(failure.reason or "")
        store.restore_secrets(before)
        raise EditError(reason)
    session.show(session.now.selected)
    session.say("It is kept until the wizard stops, and is not saved.")


def _login_failure(session: Session) -> NoPage | None:
    visit = session.browser.history.now
    page = visit.page if visit else None
    return page if isinstance(page, NoPage) and page.code in (Code.LOGIN_FAILED, Code.LOGGED_OUT) else None
