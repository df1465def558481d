"""The jobs that make, change and switch forks. Each gives a new project, and the original stays as it is.

A fork is a list of edits, so most jobs here add one edit and have the fork rebuilt. Where a job takes a
`replay` of the corpus under the tokenizer on show, that only saves time.
"""

from dataclasses import replace

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.editing.merge_editor import MergeEditor, model_with_merges
from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import counted, quoted_form
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.training.corpus_stats import CutCorpus
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.weights import weight_text
from bpe_explorer.formats.pattern_change import with_pattern
from bpe_explorer.project.corpora.attaching import attach_corpus, count_for
from bpe_explorer.project.edits import (
    LONGEST_PATTERN,
    Attach,
    Ban,
    ByHand,
    CountedCorpus,
    Edit,
    Fix,
    Force,
    Recut,
    Retrain,
    SpecialsEdit,
)
from bpe_explorer.project.forking.rebuild import rebuild
from bpe_explorer.project.forks import ORIGINAL, Fork
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import pieces_for

_MOST_SOURCES_NAMED = 5


def edit(project: Project, change: Edit, replay: CorpusReplay | None = None) -> Job[Project]:
    """Add an edit to the fork on show. If the original is on show, the edit starts a new fork."""
    model_with_merges(project.tokenizer)  # this refuses a model whose merges cannot be edited
    fork = project.fork or Fork(project.family.next_number)
    if isinstance(change, ByHand) and fork.edits and not fork.is_by_hand:
        # A list by hand would void the fork's other changes to merges, so it starts a fork of its own.
        kept = tuple(each for each in fork.edits if isinstance(each, Retrain | Recut | Attach | SpecialsEdit))
        fork = Fork(project.family.next_number, kept)
    edited = yield from _rebuilt(project, replace(fork, edits=(*fork.edits, change), undone=()), replay)
    if isinstance(change, Ban):
        return edited
    if isinstance(change, Force):
        return replace(edited, step=edited.tokenizer.step_of(change.rule) or edited.step)
    return replace(edited, step=edited.tokenizer.last_step)


def ban(project: Project, step: int, replay: CorpusReplay | None = None) -> Job[Project]:
    """Ban the merge that this step makes."""
    return edit(project, Ban(project.tokenizer.rule_at(step), step), replay)


def force(project: Project, rule: Rule, step: int, replay: CorpusReplay | None = None) -> Job[Project]:
    """Make this merge at this step. A merge that is in the list already is moved there."""
    return (yield from edit(project, checked_force(project, rule, step), replay))


def checked_force(project: Project, rule: Rule, step: int) -> Force:
    """Return the edit that forces a merge, or tell the user why it cannot be made at that step."""
    tokenizer = project.tokenizer
    old_step = tokenizer.step_of(rule) or 0
    last_step = tokenizer.last_step if old_step else tokenizer.last_step + 1
    if not 1 <= step <= last_step:
        raise UserError(f"There is no step {step:,} to put the merge at. Choose one from 1 to {last_step:,}.")
    finish(MergeEditor(tokenizer).place([rule], step))  # this checks that both its tokens exist by then
    same_token = tokenizer.forms.id_of(rule.result)
    if project.training and not old_step and same_token is not None:
        made_at = tokenizer.step_that_made(same_token)
        if made_at < step:
            raise UserError(
                f"{quoted_form(rule.result)} is already a token by then: step {made_at:,} makes it. "
                "Choose an earlier step."
            )
    return Force(rule, step, old_step)


def fix(project: Project, banned_steps: frozenset[int], added: tuple[Rule, ...]) -> Job[Project]:
    """Ban the merges of these steps and add others at the end, without training again."""
    bans = tuple(Ban(project.tokenizer.rule_at(step), step) for step in sorted(banned_steps))
    return edit(project, Fix(bans, added))


def retrain(
    project: Project, settings: Settings, replay: CorpusReplay | None = None, corpus: Corpus | None = None
) -> Job[Project]:
    """Train again with the fork's bans and forced merges. It uses its own corpus, unless another is given."""
    training = project.training
    assert project.corpus and training
    if settings.model is not training.settings.model:
        raise UserError(f"A fork keeps its model. To train {settings.model.heading}, choose Train.")
    corpus, pieces = yield from pieces_for(corpus or project.corpus, settings, project)
    recounted = None if pieces is training.pieces else CountedCorpus(corpus, CutCorpus.of(pieces))
    if corpus.unread == project.corpus.unread:
        title = _title_for_settings(training.settings, settings, len(training.recipe.alphabet))
    else:
        title = _title_for_corpus(corpus)
    return (yield from edit(project, Retrain(settings, title, recounted), replay))


def change_pattern(project: Project, pattern: str) -> Job[Project]:
    """Cut text by another pattern. A trained tokenizer is trained again, and any other keeps its merges."""
    pattern = name_of(pattern)
    if project.training:
        return (yield from retrain(project, replace(project.training.settings, pattern=pattern)))
    recut = with_pattern(project.tokenizer, pattern)
    recounted = None
    if project.corpus:
        recounted = yield from count_for(recut, project.corpus)
    return (yield from edit(project, Recut(pattern, recounted)))


def attach(project: Project, corpus: Corpus) -> Job[Project]:
    """Attach a corpus to what is on show. For an opened original that is no edit, so it starts no fork."""
    if not project.fork and not project.training:
        return (yield from attach_corpus(project, corpus))
    counted_corpus = yield from count_for(project.tokenizer, corpus)
    attached = yield from edit(project, Attach(counted_corpus))
    return replace(attached, step=project.step)


def undo(project: Project, replay: CorpusReplay | None = None) -> Job[Project]:
    """Take back the last edit of the fork on show. It is kept, so that it can be redone."""
    fork = project.fork
    assert fork
    shorter = replace(fork, edits=fork.edits[:-1], undone=fork.edits[-1:] + fork.undone)
    return _rebuilt(project, shorter, replay)


def redo(project: Project, replay: CorpusReplay | None = None) -> Job[Project]:
    """Make the edit that was undone last again."""
    fork = project.fork
    assert fork
    longer = replace(fork, edits=fork.edits + fork.undone[:1], undone=fork.undone[1:])
    return _rebuilt(project, longer, replay)


def show(project: Project, number: int) -> Job[Project]:
    """Put the fork with this number on show, or else the ORIGINAL."""
    fork = project.family.numbered(number)
    if fork and not fork.snapshot:
        return (yield from _rebuilt(project, fork, replay=None))
    return project.showing(replace(project.family, shown=number))


def new_fork(project: Project) -> Job[Project]:
    """Start a fork that is a copy of what is on show."""
    model_with_merges(project.tokenizer)  # this refuses a model whose merges cannot be edited
    family = project.family
    edits = project.fork.edits if project.fork else ()
    yield None
    return project.showing(family.showing(Fork(family.next_number, edits, snapshot=family.snapshot)))


def delete_fork(project: Project, number: int) -> Job[Project]:
    """Remove a fork. If it was on show, the original takes its place."""
    family = project.family
    others = tuple(fork for fork in family.forks if fork.number != number)
    shown = ORIGINAL if family.shown == number else family.shown
    yield None
    return project.showing(replace(family, forks=others, shown=shown))


def _rebuilt(project: Project, fork: Fork, replay: CorpusReplay | None) -> Job[Project]:
    """Work the fork's tokenizer out from its edits, and put it on show."""
    earlier = None
    if fork.snapshot:
        earlier = fork.snapshot.training or fork.snapshot.edited_from
    snapshot = yield from rebuild(project.family.original, fork.edits, earlier, replay)
    return project.showing(project.family.showing(replace(fork, snapshot=snapshot)))


def _title_for_corpus(corpus: Corpus) -> str:
    named = [
        f"{source.name} ×{weight_text(source.weight)}" for source in corpus.sources[:_MOST_SOURCES_NAMED]
    ]
    if len(corpus.sources) > _MOST_SOURCES_NAMED:
        named.append("…")
    opening = "Train parity-aware on " if corpus.parallel_files else "Train on "
    return opening + ", ".join(named)


def _title_for_settings(old: Settings, new: Settings, alphabet_size: int) -> str:
    """Return a title that names each setting that changed."""
    changes = []
    if new.preset != old.preset:
        changes.append(f"the {new.preset} preset")
    if new.pattern != old.pattern:
        changes.append(f"the pattern {new.pattern[:LONGEST_PATTERN]}")
    if new.ties != old.ties:
        changes.append(f"the {new.ties} tie rule")
    if new.by_size(alphabet_size).vocabulary_size != old.by_size(alphabet_size).vocabulary_size:
        changes.append(
            f"{new.vocabulary_size:,} tokens" if new.merges is None else counted(new.merges, "merge")
        )
    if new.min_count != old.min_count:
        changes.append(f"a minimum count of {new.min_count:,}")
    if new.max_token_bytes != old.max_token_bytes:
        limit = new.max_token_bytes
        changes.append("tokens of any length" if limit is None else f"tokens of up to {limit:,} bytes")
    if new.whole_characters != old.whole_characters:
        changes.append("whole characters" if new.whole_characters else "parts of characters")
    if new.super_from != old.super_from:
        start = new.super_from
        changes.append("no SuperBPE" if start is None else f"SuperBPE after {counted(start, 'merge')}")
    if new.normalisers != old.normalisers:
        changes.append(" and ".join(new.normalisers) or "no normaliser")
    if new.specials != old.specials:
        changes.append("other special tokens")
    return "Train with " + (", ".join(changes) or "the same settings")
