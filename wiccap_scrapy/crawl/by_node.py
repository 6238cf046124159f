"""Settings that give some of a rule's nodes a class of the user's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scrapy.utils.misc import load_object

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.rule.errors import suggest


def classes_by_node(
    setting_name: str, setting: Mapping[str, Any], nodes: Sequence[NodePlan], fits: Callable[[type], bool], kind: str
) -> dict[NodePlan, Any]:
    """Returns the class of each node that a key names by the end of its path. The longest key wins.

    A key may be meant for another rule, unless it starts with this rule's name. `kind` says what `fits` asks for.
    """
    classes: dict[NodePlan, Any] = {}
    root_name = nodes[0].path.partition("/")[0] if nodes else ""
    for name, reference in sorted(setting.items(), key=lambda entry: len(entry[0])):
        try:
            found = load_object(reference)
        except (ImportError, NameError, ValueError, TypeError) as error:
            raise BadUsage(f"{setting_name}: can't load {reference!r} ({error}). Give a class's import path.") from None
        if not (isinstance(found, type) and fits(found)):
            raise BadUsage(f"{setting_name}: {reference!r} is not {kind}.")
        named = [node for node in nodes if f"/{node.path}".endswith(f"/{name}")]
        if not named and name.startswith(f"{root_name}/"):
            raise BadUsage(f"{setting_name}: {name} is not a Record. {suggest(name, (node.path for node in nodes))}")
        classes |= dict.fromkeys(named, found)
    return classes
