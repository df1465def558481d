"""The tokenizers that are open, one of which is on show."""

from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.settings import DEFAULT_MODEL
from bpe_explorer.corpus.corpus import Stamp
from bpe_explorer.project.corpora.samples import sample_of
from bpe_explorer.project.project import Project


@dataclass(eq=False)
class OpenTokenizer:
    title: str
    project: Project | None  # None while it is only in its `kept` file
    path: Path | None = None  # where Save writes
    saved: tuple[Project, str] | None = None  # the project and the text that are there
    step: int = 0
    stamp: Stamp = (0, 0)  # of the file at `path`, when this window last read or wrote it
    kept: Path | None = None  # by autosave
    kept_project: Project | None = None  # the one that is in that file
    was_modified: bool = False  # at the end of an earlier launch
    text: str | None = None  # that it was last shown with then, until it is shown again

    def is_modified(self, text: str) -> bool:
        if not self.project:
            return self.was_modified
        return self.saved != (self.project, text) if self.path else bool(self.project.forks)

    @property
    def is_unsaved(self) -> bool:
        """Whether closing it would lose a training run, or a fork."""
        if not self.project:
            return True
        if self.path:
            return not self.saved or self.saved[0] is not self.project
        return bool(self.project.training or self.project.forks) and not sample_of(self.project)

    def gives_way_to(self, new: "OpenTokenizer") -> bool:
        """To the same files opened again, and a sample to the next, where nothing is lost by it."""
        if self.text:
            return False
        if not self.project and (self.path or new.path):
            return self.path == new.path and not self.was_modified
        if not self.project:
            return (
                self.title == new.title and not self.was_modified and bool(new.project and new.project.source)
            )
        if not new.project or self.is_unsaved:
            return False
        if self.path or new.path:
            return self.path == new.path
        if sample_of(self.project):
            return bool(sample_of(new.project))
        return bool(self.project.files) and self.project.files == new.project.files and not self.project.stats


def title_of(project: Project) -> str:
    if project.fork:
        return f"{project.name} · {project.fork.name}"
    if not project.training:
        return project.name
    settings = project.training.settings
    if settings.model is DEFAULT_MODEL:
        pattern = "own" if source_of(settings.pattern) == settings.pattern != "none" else settings.pattern
        changed = f", {pattern} pattern" * (settings.pattern != settings.defaults.pattern)
        return f"{project.name} · {settings.preset}{changed}"
    has_one_size = not settings.model.has_merges and not settings.model.has_fixed_size
    return f"{project.name} · {settings.model.heading}" + f" {project.tokenizer.size:,}" * has_one_size
