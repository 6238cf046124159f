"""The offer of a page's main list, with its fields and its paging, to a rule that has no nodes yet."""

from dataclasses import replace

from wiccap_scrapy.analysis.similar import SimilarElements, completed
from wiccap_scrapy.infer.infer import Inferred, infer
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Node
from wiccap_scrapy.rule.tree import node_at, with_child
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext
from wiccap_scrapy.wizard.editing.assistants.turning import turn_pages


def wants_offer(context: ToolContext) -> bool:
    root = context.rule.root
    return not root.children and context.page.kind == "html" and context.page in context.trial.pages


def main_list(context: ToolContext) -> Done | None:
    """Return the rule with the list that infer finds on the page, and what that gave there and on the next pages."""
    region = _main_region(infer([context.page], source=context.pages))
    if region is None or (done := _tried(context, region)) is None:
        return None
    if region.next is None:
        return replace(done, message=f"{done.message} No link to a next page was found.")
    turned = turn_pages(context, done.rule, done.selected[:1], context.page)
    if not turned.pages:
        if turned.may_be_scripted:  # The link leads to no more of this list, as a manual's to its next chapter does.
            done = _tried(context, replace(region, next=None)) or done
        return replace(done, message=f"{done.message} {turned.problem or 'No next page was found.'}")
    # A sale, or a field that few entries have, may show only on the later pages.
    wider = _main_region(infer([context.page, *turned.pages], is_list=True))
    better = wider and _tried(context, replace(wider, next=region.next))
    if better and better.message == done.message:
        done = better
    return replace(done, message=f"{done.message} {turned}")


def _main_region(inferred: Inferred) -> Node | None:
    return next((node for node in inferred.rule.root.children if node.name == inferred.main_list), None)


def _tried(context: ToolContext, region: Node) -> Done | None:
    """Return the rule with the list in it, unless it gives no whole Records on the page."""
    rule, place = with_child(context.rule, (), region)
    record = next(((*place, at) for at, child in enumerate(region.children) if child.repetitive), place)
    trial, siblings = context.trial_of(rule), node_at(rule, record).siblings
    count = sum(scope.page is context.page for scope in trial.scopes(record))
    members = [match[0] for match in trial.elements_matched(record, context.page)]
    if not count:
        return None
    entries = SimilarElements(members, siblings, 0)
    whole = completed(entries) if len(members) > 1 else entries
    if whole.siblings != siblings:
        return None  # It has definitions without their terms.
    passed_over = set(whole.members) - set(members)
    caution = f" It leaves out {len(passed_over)} like them, which Refine can take in." if passed_over else ""
    return Done(rule, record, f"The main list of this page has {counted(count, 'Record')}.{caution}")
