"""Copy Structure."""

from collections.abc import Iterator, Sequence

from wiccap_scrapy.analysis.missed_entries import missed_entries
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.learn.tools import structure_copier
from wiccap_scrapy.phrases import counted
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in
from wiccap_scrapy.wizard.editing.assistants.context import Done, ToolContext
from wiccap_scrapy.wizard.editing.assistants.verdicts import quoted
from wiccap_scrapy.wizard.editing.trial import Trial

_CHECKED_COPIES = 40


def copy_structure(context: ToolContext, targets: Sequence[Place] | None, source: Place | None = None) -> Done:
    """Give the targets the source's nodes. By default they are the first of `copy_sources` and all that suit it."""
    if source is None:
        source = next(iter(copy_sources(context.rule, context.selected)), None)
    if targets is None:
        targets = copy_targets(context.rule, source or ())
    if not targets:
        raise EditError("There is no empty Section to copy to. Use Extract Sections first.")
    if source is None:
        raise EditError("No Section has a structure to copy yet. Build one first.")
    context.pages.fetch([fetch for place in targets[:_CHECKED_COPIES] for fetch in context.trial.wanted(place)[:1]])
    trial = context.trial_of(context.rule)
    paths = {place: _names(context.rule, place) for place in targets}
    pages = {paths[place]: trial.scopes(place)[0].page for place in targets if trial.scopes(place)}
    copied = structure_copier.copy_structure(context.rule, _names(context.rule, source), list(paths.values()), pages)
    places = {_names(copied.rule, place): place for place, _ in places_in(copied.rule.root)}
    notes = {places[misfit.node]: misfit.reason for misfit in copied.misfits if misfit.node in places}
    for place in targets:
        if paths[place] not in pages:
            failure: NoPage | None = trial.failures.get(trial.nodes[place].id)
            notes[place] = f"Its page failed: {failure.reason}" if failure else "It has not been tried on its page."
    notes = dict(_shortfalls(context.trial_of(copied.rule), targets)) | notes
    verdict = f"Look at the {counted(len(notes), 'marked node')}." if notes else "Every node matches on its page."
    name = node_at(context.rule, source).name
    return Done(copied.rule, source, f"Copied {name} to {counted(len(targets), 'Section')}. {verdict}", notes=notes)


def copy_sources(rule: Rule, selected: Place) -> list[Place]:
    """Return the Sections that have something to give, the likeliest first.

    That is one round the selection with an empty Section beside or in it, rather than an article that was followed.
    """
    empty = _empty_sections(rule)
    sections = [
        place
        for place, node in places_in(rule.root)
        if node.kind == "Section" and any((*place, at) not in empty for at in range(len(node.children)))
    ]

    def rank(place: Place) -> tuple[bool, bool, int]:
        is_related = any(each[:-1] in (place, place[:-1]) for each in copy_targets(rule, place))
        is_selected = selected[: len(place)] == place
        return is_related, is_selected, len(place) if is_selected else 0

    return sorted(sections, key=rank, reverse=True)


def copy_targets(rule: Rule, source: Place) -> list[Place]:
    """Return the empty Sections that suit a source: those inside Records only if it is inside one too."""
    return [each for each in _empty_sections(rule) if _is_in_record(rule, each) == _is_in_record(rule, source)]


def _empty_sections(rule: Rule) -> list[Place]:
    return [
        place for place, node in places_in(rule.root) if node.kind == "Section" and not (node.children or node.like)
    ]


def _is_in_record(rule: Rule, place: Place) -> bool:
    return any(node_at(rule, place[:length]).kind == "Record" for length in range(len(place)))


def _shortfalls(trial: Trial, targets: Sequence[Place]) -> Iterator[tuple[Place, str]]:
    """Yield a note for each copied list that has an entry beside its matches."""
    for target in targets:
        for place, node in places_in(node_at(trial.plan.rule, target), target):
            if node.repetitive and (missed := missed_entries(trial.elements_matched(place))):
                yield place, f"{quoted(missed[0])} stands beside its matches and is not one. Refine can take it in."


def _names(rule: Rule, place: Place) -> tuple[str, ...]:
    return tuple(node_at(rule, place[: length + 1]).name for length in range(len(place)))
