"""Points a project at its corpus's files after they have been moved."""

from dataclasses import replace
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.attaching import count_for
from bpe_explorer.project.edits import Edit, EditWithCorpus
from bpe_explorer.project.forks import Fork, ForkFamily, Snapshot
from bpe_explorer.project.project import Project


def relocate(project: Project, lost: Path, found: Path) -> Job[Project]:
    """Return the project with the file `lost` now at `found`. The corpus must still hold the same words."""
    old = project.corpus
    assert old and project.stats
    sources = tuple(
        replace(source, path=_new_place(source.path, lost, found).absolute()) for source in old.sources
    )
    recounted = yield from count_for(project.tokenizer, replace(old, sources=sources))
    if not recounted.cut.pieces.is_same_as(project.stats.pieces):
        raise UserError(
            f"{found.name} does not hold the text that was counted: its words are not the same. "
            "Choose another file."
        )
    return project.showing(_with_corpus_replaced(project.family, old, recounted.corpus))


def _new_place(path: Path, lost: Path, found: Path) -> Path:
    """Return where one of the corpus's sources is now, given that one file went from `lost` to `found`."""
    if path == lost:
        return found
    if path in lost.parents:  # the source is a folder with that file in it
        levels_up = min(lost.parents.index(path), len(found.parents) - 1)
        return found.parents[levels_up]
    if path.parent == lost.parent and not path.exists():  # it was beside that file, and has gone too
        return found.with_name(path.name)
    return path


def _with_corpus_replaced(family: ForkFamily, old: Corpus, new: Corpus) -> ForkFamily:
    """Put the new corpus in place of the old one: in the original, in the forks, and in their edits."""

    def moved_snapshot(snapshot: Snapshot) -> Snapshot:
        if snapshot.corpus and snapshot.corpus.sources == old.sources:
            return replace(snapshot, corpus=new)
        return snapshot

    def moved_edit(edit: Edit) -> Edit:
        if isinstance(edit, EditWithCorpus) and edit.counted and edit.counted.corpus.sources == old.sources:
            return replace(edit, counted=replace(edit.counted, corpus=new))
        return edit

    def moved_fork(fork: Fork) -> Fork:
        return Fork(
            fork.number,
            edits=tuple(moved_edit(edit) for edit in fork.edits),
            undone=tuple(moved_edit(edit) for edit in fork.undone),
            snapshot=moved_snapshot(fork.snapshot) if fork.snapshot else None,
        )

    forks = tuple(moved_fork(fork) for fork in family.forks)
    return ForkFamily(moved_snapshot(family.original), forks, family.shown)
