"""A lesson as it stands in its file in `resources/lessons/`. docs/lessons.md describes the format."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bpe_explorer.core.settings import Settings
from bpe_explorer.project.corpora.samples import RESOURCES

FOLDER = RESOURCES / "lessons"


@dataclass(frozen=True)
class Learner:
    """A tokenizer that the lesson trains."""

    name: str
    corpus: Path
    settings: Settings


@dataclass(frozen=True)
class LessonPage:
    """One stop of the tour. It is not called a step, as that is a number of merges."""

    heading: str
    say: str
    panels: tuple[str, ...]  # those on show, of which the first is pointed at
    tokenizers: tuple[str, ...]  # those that are open, of which the first is on show
    text: str = ""
    word: str = ""  # where the cursor goes
    step: int | str | None = None  # or the token that the step makes; the last, if neither
    token: str = ""  # that is selected
    held_out: str = ""  # a file for Compare, in place of the languages
    predict: bool = False  # asks for the next merge


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    summary: str
    learners: Mapping[str, Learner]
    pages: tuple[LessonPage, ...]


def all_lessons() -> list[Lesson]:
    return [lesson_in(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.toml"))]


def lesson_in(source: str) -> Lesson:
    """A page keeps the tokenizers and the text of the page before, unless it names its own."""
    written = tomllib.loads(source)
    learners = {key: _learner(**fields) for key, fields in written["tokenizers"].items()}
    kept: dict[str, Any] = {"tokenizers": list(learners)[:1], "text": ""}
    pages = []
    for fields in written["pages"]:
        kept = {key: fields.get(key, value) for key, value in kept.items()}
        pages.append(LessonPage(**{key: _frozen(value) for key, value in (fields | kept).items()}))
    return Lesson(written["title"], written["summary"], learners, tuple(pages))


def _learner(name: str, corpus: str, **settings: Any) -> Learner:
    return Learner(
        name, RESOURCES / corpus, Settings.of(**{key: _frozen(each) for key, each in settings.items()})
    )


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
