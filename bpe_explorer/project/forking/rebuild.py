"""Works out a fork from the original and its edits.

The edits of a trained tokenizer are constraints on its training, up to the first that fixes the list.
From there on, and in an opened tokenizer, they edit the list as it stands.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.editing.merge_editor import MergeEditor
from bpe_explorer.core.editing.resume import head_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.bpe import Stop, Training, train
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.corpus_stats import measure_corpus
from bpe_explorer.formats.recutting import with_pattern
from bpe_explorer.project.edits import (
    Attach,
    Ban,
    ByHand,
    CountedCorpus,
    Edit,
    Extend,
    Fix,
    Force,
    Lift,
    Recut,
    Retrain,
)
from bpe_explorer.project.forks import Snapshot


def derive(
    original: Snapshot,
    edits: Sequence[Edit],
    earlier: Training | None = None,
    replay: CorpusReplay | None = None,
) -> Job[Snapshot]:
    """An `earlier` training, and the `replay` of any, only save time."""
    state, edits = original, _without_lifted(edits)
    if original.basis and (
        leading := list(takewhile(lambda edit: isinstance(edit, Ban | Force | Retrain), edits))
    ):
        state, edits = (yield from _retrained(original, leading, earlier, replay)), edits[len(leading) :]
    state = (yield from _with_list_edited(state, edits)) if edits else state
    state.tokenizer.forms.id_of(b"")  # its table is built here, not on the GUI thread
    return state


def _counted_in(state: Snapshot) -> CountedCorpus | None:
    if not state.corpus or not state.stats:
        return None
    return CountedCorpus(state.corpus, state.stats.pieces, state.stats.added, state.stats.size)


def _without_lifted(edits: Sequence[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        if isinstance(edit, Lift):
            kept = [
                replace(each, bans=tuple(ban for ban in each.bans if ban.rule != edit.rule))
                if isinstance(each, Fix)
                else each
                for each in kept
                if not (isinstance(each, Ban) and each.rule == edit.rule)
            ]
        else:
            kept.append(edit)
    return [edit for edit in kept if edit != Fix((), ())]


def _retrained(
    original: Snapshot, edits: Sequence[Edit], earlier: Training | None, replay: CorpusReplay | None
) -> Job[Snapshot]:
    basis, corpus, constraints = original.basis, original.corpus, Constraints()
    assert basis
    settings, pieces, cut_by = basis.settings, basis.pieces, basis.recipe.pre_tokenizer
    if basis.stop is Stop.CANCELLED:
        settings = replace(settings, merges=basis.tokenizer.last_step)
    for edit in edits:
        match edit:
            case Ban(rule, step):
                constraints = constraints.with_ban(rule, step)
            case Force(rule, step):
                constraints = constraints.with_forced(rule, step)
            case Retrain(settings, _, counted):
                if counted:
                    corpus, pieces, cut_by = counted.corpus, counted.pieces, settings.pre_tokenizer
    if cut_by != settings.pre_tokenizer:
        raise UserError(
            "This fork's settings cut the corpus as the original did before it was trained again."
        )
    if not earlier or (earlier.pieces, earlier.settings, earlier.constraints) != (
        pieces,
        settings,
        constraints,
    ):
        head = None
        if replay and isinstance(replay.stats, Training) and replay.stats.pieces is pieces:
            head = head_of(replay.stats, replay.replay, replay.bounds, settings, constraints)
        earlier = yield from train(pieces, settings, constraints, head)
        _ = earlier.forced  # derived here, not on the GUI thread
    return Snapshot(earlier.tokenizer, corpus, earlier, earlier)


def _with_list_edited(state: Snapshot, edits: Sequence[Edit]) -> Job[Snapshot]:
    draft, counted = MergeEditor(state.tokenizer), _counted_in(state)
    pattern: str | None = None
    for edit in edits:
        match edit:
            case Ban(rule, step):
                yield from draft.amend({rule: step}, ())
            case Force(rule, step):
                yield from draft.place([rule], step)
            case Fix(bans, added):
                yield from draft.amend({ban.rule: ban.step for ban in bans}, added)
            case ByHand(rules):
                draft = _cleared(state.tokenizer)
                yield from draft.place(rules)
            case Extend(rules, counted):
                yield from draft.place(rules)
            case Recut():
                pattern, counted = edit.pattern, edit.counted
            case Attach():
                counted = edit.counted
    tokenizer = draft.finished()
    tokenizer = tokenizer if pattern is None else with_pattern(tokenizer, pattern)
    yield from tokenizer.warming_up()
    if not counted:
        return Snapshot(tokenizer, None, None, state.basis)
    surveyed = yield from measure_corpus(tokenizer, counted.pieces, counted.added, counted.size)
    return Snapshot(tokenizer, counted.corpus, surveyed, state.basis)


def _cleared(tokenizer: Tokenizer) -> MergeEditor:
    """A trained tokenizer numbers its tokens afresh. An opened one keeps the ids that its model knows."""
    draft = MergeEditor(tokenizer.recipe.with_merges(tokenizer.merges[:0]) if tokenizer.recipe else tokenizer)
    draft.clear()
    return draft
