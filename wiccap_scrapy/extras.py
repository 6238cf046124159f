"""Tells people which extra to install."""

from importlib.util import find_spec

from wiccap_scrapy.errors import BadUsage


def require_extra(extra: str, needed_by: str, *modules: str) -> None:
    """Raises BadUsage with the install command, unless all the modules are there."""
    if not all(map(find_spec, modules)):
        raise BadUsage(
            f"{needed_by} needs the {extra} extra. In the wiccap-scrapy clone, run: pip install '.[{extra}]'"
        )
