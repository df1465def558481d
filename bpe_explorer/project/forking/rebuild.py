"""Works out a fork's tokenizer from the original and the fork's edits.

If the original was trained, then bans, forced merges and new settings change its training, which is run
again. That goes on up to the first edit that fixes the list of merges, such as a list written by hand. From
there on, and always in an opened tokenizer, the edits change the list as it stands.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.editing.merge_editor import MergeEditor
from bpe_explorer.core.editing.new_characters import with_characters
from bpe_explorer.core.editing.pruning import without_tokens
from bpe_explorer.core.editing.resume import resume_point
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.bpe import build_bpe, train_bpe
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.corpus_stats import CorpusStats, ExtensionStats, measure_corpus
from bpe_explorer.core.training.result import StopReason, Training
from bpe_explorer.core.training.superbpe import train_superbpe
from bpe_explorer.formats.pattern_change import with_pattern
from bpe_explorer.formats.special_tokens import with_special_renamed, with_specials_added
from bpe_explorer.project.edits import (
    AddSpecials,
    Attach,
    Ban,
    ByHand,
    CountedCorpus,
    Edit,
    Extend,
    Fix,
    Force,
    Lift,
    Prune,
    Recut,
    RenameSpecial,
    Retrain,
    SpecialsEdit,
)
from bpe_explorer.project.forks import Snapshot


def rebuild(
    original: Snapshot,
    edits: Sequence[Edit],
    earlier: Training | None = None,
    replay: CorpusReplay | None = None,
) -> Job[Snapshot]:
    """Return what these edits make of the original.

    The last two arguments only save time. An `earlier` training is used again if it is the very one that is
    needed, and a `replay` of any training of the same corpus lets the new one skip its first steps.
    """
    edits = without_lifted_bans(edits)
    count = _count_training_edits(edits) if original.training else 0
    training_edits = edits[:count]
    list_edits = edits[count:]
    snapshot = original
    if training_edits:
        snapshot = yield from _retrained(original, training_edits, earlier, replay)
    if list_edits:
        snapshot = yield from _with_list_edited(snapshot, list_edits)
    snapshot.tokenizer.forms.id_of(b"")  # this builds its table now, and not later on the GUI thread
    return snapshot


def _count_training_edits(edits: Sequence[Edit]) -> int:
    """Count the edits at the start of the list that training can follow."""
    for number, edit in enumerate(edits):
        if not isinstance(edit, Ban | Force | Retrain):
            return number
    return len(edits)


def without_lifted_bans(edits: Sequence[Edit]) -> list[Edit]:
    """Return the edits as if each ban that was lifted had never been made."""
    kept: list[Edit] = []
    for edit in edits:
        if isinstance(edit, Lift):
            kept = _without_ban(kept, edit.rule)
        else:
            kept.append(edit)
    empty_fix = Fix(bans=(), added=())
    return [edit for edit in kept if edit != empty_fix]


def _without_ban(edits: list[Edit], rule: Rule) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        if isinstance(edit, Fix):
            kept.append(replace(edit, bans=tuple(ban for ban in edit.bans if ban.rule != rule)))
        elif not (isinstance(edit, Ban) and edit.rule == rule):
            kept.append(edit)
    return kept


def _retrained(
    original: Snapshot, edits: Sequence[Edit], earlier: Training | None, replay: CorpusReplay | None
) -> Job[Snapshot]:
    """Gather the edits into settings and constraints, and train with those."""
    first_training = original.training
    assert first_training
    corpus = original.corpus
    pieces = first_training.pieces
    pieces_cut_by = first_training.recipe.pre_tokenizer
    settings = first_training.settings
    if first_training.stop is StopReason.CANCELLED:  # then the fork is no longer than the original
        last_step = first_training.tokenizer.last_step
        settings = replace(settings, merges=last_step, super_from=first_training.first_stage_steps)
    constraints = Constraints()
    for edit in edits:
        match edit:
            case Ban():
                constraints = constraints.with_ban(edit.rule, edit.step)
            case Force():
                constraints = constraints.with_forced(edit.rule, edit.step)
            case Retrain():
                settings = edit.settings
                if edit.counted:
                    corpus = edit.counted.corpus
                    pieces = edit.counted.cut.pieces
                    pieces_cut_by = settings.pre_tokenizer
    if pieces_cut_by != settings.pre_tokenizer:
        raise UserError(
            "This fork needs the corpus cut as it was before the original was trained again. "
            "Train the original with its earlier settings, or start a new fork."
        )

    if (
        earlier
        and earlier.pieces is pieces
        and earlier.settings == settings
        and earlier.constraints == constraints
    ):
        training = earlier
    else:
        training = yield from _train(pieces, settings, constraints, replay)
    return Snapshot(training.tokenizer, corpus, training)


def _train(
    pieces: PieceCounts, settings: Settings, constraints: Constraints, replay: CorpusReplay | None
) -> Job[Training]:
    resume = None
    if replay and isinstance(replay.stats, Training) and replay.stats.pieces is pieces:
        resume = resume_point(replay.stats, replay.replay, replay.bounds, settings, constraints)
    train = train_bpe if settings.super_from is None else train_superbpe
    training = yield from train(pieces, settings, constraints, resume)
    _ = training.forced  # this fills its cache now, and not later on the GUI thread
    return training


def _with_list_edited(start: Snapshot, edits: Sequence[Edit]) -> Job[Snapshot]:
    """Apply the edits to the list of merges, and then measure the result on whichever corpus came last."""
    tokenizer = yield from _edited_tokenizer(start.tokenizer, edits)
    yield from tokenizer.warming_up()
    counted = _last_corpus(start, edits)
    if not counted:
        return Snapshot(tokenizer, edited_from=start.training)
    stats = yield from measure_corpus(tokenizer, counted.cut)
    for edit in edits:
        if isinstance(edit, Extend) and edit.limits and edit.counted is counted:
            stats = _with_limits_of(edit, stats)
    return Snapshot(tokenizer, counted.corpus, stats, edited_from=start.training)


def _last_corpus(start: Snapshot, edits: Sequence[Edit]) -> CountedCorpus | None:
    """Return the corpus that these edits brought along last, or else the one that `start` has, if any."""
    counted = CountedCorpus(start.corpus, start.stats.cut) if start.corpus and start.stats else None
    for edit in edits:
        if isinstance(edit, Recut):  # Even if it brings none, the pieces that were cut before are of no use.
            counted = edit.counted
        elif isinstance(edit, Extend | Attach | Prune | SpecialsEdit):
            counted = edit.counted or counted
    return counted


def _edited_tokenizer(start: Tokenizer, edits: Sequence[Edit]) -> Job[Tokenizer]:
    """Return what these edits make of a tokenizer, with no training."""
    editor = MergeEditor(start)
    pattern: str | None = None
    specials_edits: list[SpecialsEdit] = []
    for edit in edits:
        match edit:
            case Ban():
                yield from editor.amend({edit.rule: edit.step}, added=())
            case Force():
                yield from editor.place([edit.rule], edit.step)
            case Fix():
                yield from editor.amend({ban.rule: ban.step for ban in edit.bans}, edit.added)
            case ByHand():
                editor = _editor_from_alphabet(start)
                for earlier in specials_edits:
                    editor.alter(partial(with_specials_edited, edit=earlier))
                yield from editor.place(edit.rules)
            case Extend():
                if edit.characters:
                    editor.alter(partial(with_characters, characters=edit.characters))
                yield from editor.place(edit.rules)
            case AddSpecials() | RenameSpecial():
                editor.alter(partial(with_specials_edited, edit=edit))
                specials_edits.append(edit)
                yield None
            case Prune():
                pruned = yield from without_tokens(editor.finished(), edit.forms)
                editor = MergeEditor(pruned)
            case Recut():
                pattern = edit.pattern
    tokenizer = editor.finished()
    if pattern is not None:
        tokenizer = with_pattern(tokenizer, pattern)
    return tokenizer


def _with_limits_of(extension: Extend, stats: CorpusStats) -> CorpusStats:
    """Add an extension's limits to the record of its corpus, so that Step and Why can name them."""
    tokenizer = stats.tokenizer
    steps = [step for step in map(tokenizer.step_of, extension.rules) if step]
    if not steps:  # Later edits have taken all its merges away.
        return stats
    return ExtensionStats(tokenizer, stats.cut, stats.counts, stats.totals, extension.limits, min(steps) - 1)


def with_specials_edited(tokenizer: Tokenizer, edit: SpecialsEdit) -> Tokenizer:
    """Return what this one edit makes of the tokenizer, or tell the user why it cannot be made."""
    if isinstance(edit, AddSpecials):
        return with_specials_added(tokenizer, edit.names)
    return with_special_renamed(tokenizer, edit.old, edit.new)


def _editor_from_alphabet(tokenizer: Tokenizer) -> MergeEditor:
    """Return an editor of this tokenizer with no merges.

    A trained tokenizer numbers its tokens afresh. An opened one keeps the ids that its model knows.
    """
    if tokenizer.recipe:
        tokenizer = build_bpe(tokenizer.recipe, tokenizer.merges[:0])
    editor = MergeEditor(tokenizer)
    editor.clear()
    return editor
