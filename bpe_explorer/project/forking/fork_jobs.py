"""The jobs that make, change and switch forks. Each gives a new project, and the original stays as it is."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, finish
from bpe_explorer.core.base.packed import bounds_of
from bpe_explorer.core.editing.extending import learn_more, more_wanted
from bpe_explorer.core.editing.merge_editor import MergeEditor, model_with_merges
from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, quoted_form, times, visible
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.formats.recutting import with_pattern
from bpe_explorer.project.corpora.attaching import attach_corpus, count_for
from bpe_explorer.project.edits import (
    Attach,
    Ban,
    ByHand,
    CountedCorpus,
    Edit,
    Extend,
    Fix,
    Force,
    Recut,
    Retrain,
)
from bpe_explorer.project.forking.rebuild import derive
from bpe_explorer.project.forks import Fork
from bpe_explorer.project.project import Project, pieces_for

if TYPE_CHECKING:
    from bpe_explorer.analysis.why_not.remedies import Change


def edit(project: Project, change: Edit, replay: CorpusReplay | None = None) -> Job[Project]:
    """An edit of the original starts a fork. So does a list by hand, which would void other edits."""
    model_with_merges(project.tokenizer)
    fork = project.fork or Fork(project.family.next_number)
    if isinstance(change, ByHand) and fork.edits and not fork.is_by_hand:
        settings = tuple(each for each in fork.edits if isinstance(each, Retrain | Recut | Attach))
        fork = Fork(project.family.next_number, settings)
    edited = yield from _derived(project, replace(fork, edits=(*fork.edits, change), undone=()), replay)
    if isinstance(change, Force):
        return replace(edited, step=edited.tokenizer.step_of(change.rule) or edited.step)
    return edited if isinstance(change, Ban) else replace(edited, step=edited.tokenizer.last_step)


def ban(project: Project, step: int, replay: CorpusReplay | None = None) -> Job[Project]:
    return edit(project, Ban(project.tokenizer.rule_at(step), step), replay)


def force(project: Project, rule: Rule, step: int, replay: CorpusReplay | None = None) -> Job[Project]:
    """A merge that is in the list already is moved."""
    return (yield from edit(project, checked_force(project, rule, step), replay))


def fix(project: Project, change: "Change") -> Job[Project]:
    bans = tuple(Ban(project.tokenizer.rule_at(step), step) for step in sorted(change.banned))
    return edit(project, Fix(bans, change.added))


def checked_force(project: Project, rule: Rule, step: int) -> Force:
    tokenizer = project.tokenizer
    old_step = tokenizer.step_of(rule) or 0
    if not 1 <= step <= (last := tokenizer.last_step + (not old_step)):
        raise UserError(f"There is no step {step:,} to put it at: choose one from 1 to {last:,}.")
    finish(MergeEditor(tokenizer).place([rule], step))
    same = tokenizer.forms.id_of(rule.result)
    if project.training and not old_step and same is not None and tokenizer.step_that_made(same) < step:
        made = tokenizer.step_that_made(same)
        raise UserError(f"{quoted_form(rule.result)} is a token by then, made at step {made:,}.")
    return Force(rule, step, old_step)


def retrain(
    project: Project, settings: Settings, replay: CorpusReplay | None = None, corpus: Corpus | None = None
) -> Job[Project]:
    """With the fork's bans and forced merges; on its own corpus, unless another is given."""
    assert project.corpus and project.training
    if settings.model is not project.training.settings.model:
        raise UserError(f"A fork keeps its model. To train {settings.model.heading}, choose Train.")
    corpus, pieces = yield from pieces_for(corpus or project.corpus, settings, project)
    recounted = (
        None if pieces is project.training.pieces else CountedCorpus(corpus, pieces, 0, pieces.total_bytes)
    )
    title = _retraining_title(
        project.training.settings.by_size(len(project.training.recipe.alphabet)), settings
    )
    if corpus.unread != project.corpus.unread:
        title = (
            "Train on "
            + ", ".join(f"{each.name} ×{each.weight:,}" for each in corpus.sources[:5])
            + ", …" * bool(corpus.sources[5:])
        )
    return (yield from edit(project, Retrain(settings, title, recounted), replay))


def change_pattern(project: Project, pattern: str) -> Job[Project]:
    pattern = name_of(pattern)
    if project.training:
        return (yield from retrain(project, replace(project.training.settings, pattern=pattern)))
    recut = with_pattern(project.tokenizer, pattern)
    recounted = (yield from count_for(recut, project.corpus)) if project.corpus else None
    return (yield from edit(project, Recut(pattern, recounted)))


def extend(project: Project, corpus: Corpus, settings: Settings) -> Job[Project]:
    tokenizer = project.tokenizer
    model_with_merges(tokenizer)
    more_wanted(tokenizer, settings)
    source = yield from count_for(tokenizer, corpus)
    if not (rules := (yield from learn_more(tokenizer, source.pieces, settings))):
        often = times(settings.min_count)
        raise UserError(f"{corpus.name} has nothing to teach it: no pair of its tokens occurs {often} there.")
    return (yield from edit(project, Extend(rules, source)))


def extension_outcome(old: Tokenizer, extended: Project, settings: Settings) -> tuple[str, ...]:
    """What was added, and then whatever else there is to say."""
    new = extended.tokenizer
    added = new.last_step - old.last_step
    ran_out = f" Then the pairs ran out: none left occurs {times(settings.min_count)}."
    said = f"Added {counted(added, 'merge')}, for a vocabulary of {new.size:,} tokens. Every old id is kept."
    assert extended.stats
    pieces = extended.stats.pieces
    spelling = model_with_merges(new).speller.spell(*pieces.pieces.spans)
    strange = np.diff(bounds_of(~new.joinable[spelling.symbols])[spelling.bounds]) > 0
    share = pieces.counts[strange].sum() / pieces.total
    word = pieces.pieces[int(np.argmax(pieces.counts * strange))]
    outside = (
        f"{share:.0%} of the corpus's words, such as “{visible(word, 20)}”, have characters outside the "
        "alphabet, which no merge can join."
    )
    return (said + ran_out * (added < more_wanted(old, settings)), *[outside] * bool(share >= 0.01))


def attach(project: Project, corpus: Corpus) -> Job[Project]:
    if not project.fork:
        return (yield from attach_corpus(project, corpus)).with_forks_of(project)
    attached = yield from edit(project, Attach((yield from count_for(project.tokenizer, corpus))))
    return replace(attached, step=project.step)


def undo(project: Project, replay: CorpusReplay | None = None) -> Job[Project]:
    fork = project.fork
    assert fork
    return _derived(
        project, replace(fork, edits=fork.edits[:-1], undone=fork.edits[-1:] + fork.undone), replay
    )


def redo(project: Project, replay: CorpusReplay | None = None) -> Job[Project]:
    fork = project.fork
    assert fork
    return _derived(
        project, replace(fork, edits=fork.edits + fork.undone[:1], undone=fork.undone[1:]), replay
    )


def show(project: Project, number: int) -> Job[Project]:
    """0 is the original."""
    fork = project.family.numbered(number)
    if fork and not fork.state:
        return (yield from _derived(project, fork, None))
    return project.showing(replace(project.family, shown=number))


def new_fork(project: Project) -> Job[Project]:
    """A copy of what is on show."""
    model_with_merges(project.tokenizer)
    family = project.family
    copy = replace(family.current or Fork(0, state=family.original), number=family.next_number, undone=())
    yield None
    return project.showing(family.showing(copy))


def delete_fork(project: Project, number: int) -> Job[Project]:
    family = project.family
    yield None
    others = tuple(fork for fork in family.each if fork.number != number)
    return project.showing(replace(family, each=others, shown=family.shown * (family.shown != number)))


def _derived(project: Project, fork: Fork, replay: CorpusReplay | None) -> Job[Project]:
    family = project.family
    state = yield from derive(family.original, fork.edits, fork.state.basis if fork.state else None, replay)
    return project.showing(family.showing(replace(fork, state=state)))


def _retraining_title(old: Settings, new: Settings) -> str:
    changes = {
        f"the {new.preset} preset": old.preset != new.preset,
        f"the pattern {new.pattern[:60]}": old.pattern != new.pattern,
        f"the {new.ties} tie rule": old.ties != new.ties,
        f"{new.vocabulary_size:,} tokens": new.merges is None and old.vocabulary_size != new.vocabulary_size,
        f"a minimum count of {new.min_count:,}": old.min_count != new.min_count,
        " and ".join(new.normalisers) or "no normaliser": old.normalisers != new.normalisers,
        "other special tokens": old.specials != new.specials,
    }
    return "Train with " + (
        ", ".join(title for title, changed in changes.items() if changed) or "the same settings"
    )
