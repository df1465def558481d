"""Points a project at its corpus's files where they are now."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.attaching import count_for
from bpe_explorer.project.edits import Attach, Edit, Extend, Recut, Retrain
from bpe_explorer.project.forks import Fork, Forks, Snapshot
from bpe_explorer.project.project import Project


def relocate(project: Project, lost: Path, found: Path) -> Job[Project]:
    """Other files that were beside `lost` are sought beside `found`. All must hold the same words."""
    old, stats = project.corpus, project.stats
    assert old and stats

    def place_of(path: Path) -> Path:
        moved_along = not path.exists() and path.parent == lost.parent
        if path in lost.parents:  # a folder, with that file in it
            return found.parents[min(lost.parents.index(path), len(found.parents) - 1)]
        return found if path == lost else found.with_name(path.name) if moved_along else path

    sources = tuple(replace(source, path=place_of(source.path).absolute()) for source in old.sources)
    new = yield from count_for(project.tokenizer, replace(old, sources=sources))
    if not np.array_equal(new.pieces.counts, stats.pieces.counts) or not np.array_equal(
        new.pieces.pieces.data, stats.pieces.pieces.data
    ):
        raise UserError(f"{found.name} does not hold the text that was counted: its words are not the same.")

    def moved(corpus: Corpus) -> Corpus:
        return new.corpus if corpus.sources == old.sources else corpus

    def state_with(state: Snapshot) -> Snapshot:
        return replace(state, corpus=state.corpus and moved(state.corpus))

    def edit_with(edit: Edit) -> Edit:
        if isinstance(edit, Retrain | Recut | Extend | Attach) and edit.counted:
            return replace(edit, counted=replace(edit.counted, corpus=moved(edit.counted.corpus)))
        return edit

    def fork_with(fork: Fork) -> Fork:
        edits, undone = (tuple(map(edit_with, each)) for each in (fork.edits, fork.undone))
        return Fork(fork.number, edits, undone, fork.state and state_with(fork.state))

    family = project.family
    return project.showing(
        Forks(state_with(family.original), tuple(map(fork_with, family.each)), family.shown)
    )
