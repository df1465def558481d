"""The tokenizers that are open, one of which is on show, and how they are kept between launches."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.project.project import Project
from bpe_explorer.project.samples import sample_of
from bpe_explorer.ui.state.preferences import Preferences


@dataclass(eq=False)
class Work:
    title: str
    project: Project | None  # None while it is only in its `kept` file
    path: Path | None = None  # where Save writes
    saved: tuple[Project, str] | None = None  # the project and the text that are there
    step: int = 0
    kept: Path | None = None  # holds it as it is now, from an earlier launch
    was_modified: bool = False  # at the end of that launch

    def is_modified(self, text: str) -> bool:
        if not self.project:
            return self.was_modified
        return self.path is not None and self.saved != (self.project, text)

    @property
    def is_unsaved(self) -> bool:
        """Whether closing it would lose a training run, or a fork."""
        if not self.project:
            return True
        if self.path:
            return not self.saved or self.saved[0] is not self.project
        return bool(self.project.training or self.project.forks) and not sample_of(self.project)

    def gives_way_to(self, new: "Work") -> bool:
        """To the same files opened again, and a sample to the next, where nothing is lost by it."""
        if not self.project and (self.path or new.path):
            return self.path == new.path and not self.was_modified
        if not self.project:
            return self.title == new.title and bool(new.project and new.project.source)
        if not new.project or self.is_unsaved:
            return False
        if self.path or new.path:
            return self.path == new.path
        if sample_of(self.project):
            return bool(sample_of(new.project))
        return (
            bool(self.project.files) and self.project.files == new.project.files and not self.project.survey
        )


def title_of(project: Project) -> str:
    if project.fork:
        return f"{project.name} · {project.fork.name}"
    return f"{project.name} · {project.training.settings.preset}" if project.training else project.name


def remembered_works(preferences: Preferences) -> list[Work]:
    """All but the one that was on show, which is the last work."""
    with suppress(ValueError, TypeError):
        works = [
            Work(
                str(title),
                None,
                Path(path) if path else None,
                None,
                int(step),
                preferences.kept / name,
                bool(modified),
            )
            for title, path, step, name, modified in json.loads(preferences.get("open", "[]"))
        ]
        return [work for work in works if work.kept and work.kept.is_file()]
    return []


def remember_works(preferences: Preferences, works: list[Work], text: str) -> list[tuple[Project, Path]]:
    """Gives the projects that are yet to be written, and where."""
    unwritten = []
    for work in works:
        if not work.kept and work.project:
            work.kept = preferences.kept / f"{secrets.token_hex(8)}.bpex"
            unwritten.append((work.project, work.kept))
    rows = [
        (work.title, str(work.path or ""), work.step, work.kept.name, work.is_modified(text))
        for work in works
        if work.kept
    ]
    preferences.set("open", json.dumps(rows))
    return unwritten
