"""The wizard's assistant tools. Each takes the rule as it is, and gives it back changed."""

from collections.abc import Callable

from wiccap_scrapy.wizard.editing.assistants.context import Done, Pick, ToolContext
from wiccap_scrapy.wizard.editing.assistants.copying import copy_sources, copy_structure, copy_targets
from wiccap_scrapy.wizard.editing.assistants.forms import fill_form
from wiccap_scrapy.wizard.editing.assistants.items import pick_item
from wiccap_scrapy.wizard.editing.assistants.links import follow, render
from wiccap_scrapy.wizard.editing.assistants.lists import pick_record, pick_region
from wiccap_scrapy.wizard.editing.assistants.paging import mark_next
from wiccap_scrapy.wizard.editing.assistants.patterns import induce_patterns
from wiccap_scrapy.wizard.editing.assistants.refining import refine
from wiccap_scrapy.wizard.editing.assistants.sections import pick_sections, sections_by_pattern
from wiccap_scrapy.wizard.editing.assistants.suggestions import suggest_page, suggest_site

__all__ = [
    "PICKS",
    "Done",
    "Pick",
    "ToolContext",
    "copy_sources",
    "copy_structure",
    "copy_targets",
    "fill_form",
    "induce_patterns",
    "render",
    "sections_by_pattern",
    "suggest_page",
    "suggest_site",
]

PICKS: dict[str, Callable[[ToolContext, Pick], Done]] = {
    "region": pick_region,
    "record": pick_record,
    "item": pick_item,
    "refine": refine,
    "sections": pick_sections,
    "follow": follow,
    "next": mark_next,
    "more": mark_next,
}
