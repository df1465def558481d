"""This file reads a lesson from its TOML file in `resources/lessons/`.

A lesson is a guided tour: some tokenizers to train, and pages that each set the window up and say what to
notice. docs/lessons.md describes the format.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bpe_explorer.core.settings import DEFAULT_MODEL, Settings
from bpe_explorer.model_table.table import model_named
from bpe_explorer.project.resource_folder import RESOURCES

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
    say: str  # its paragraphs, with tokens in backticks and facts in braces
    panels: tuple[str, ...]  # the panels on show, of which the first is pointed at
    tokenizers: tuple[str, ...]  # the keys of the learners that are open, of which the first is on show
    text: str = ""  # the text in the editor
    word: str = ""  # the word of that text on which the cursor is put
    step: int | str | None = None  # a number, or the token that the step makes; None is the last step
    token: str = ""  # the token that is selected
    held_out: str = ""  # a file for Compare, in place of the languages
    measure: str = "corpus_tokens"  # the key of the measure that the chart shows
    predict: bool = False  # whether the reader is asked for the next merge


@dataclass(frozen=True, eq=False)
class Lesson:
    """A lesson as it is written, before its tokenizers are trained."""

    title: str
    summary: str
    learners: Mapping[str, Learner]  # by their keys in the file: "bpe" for [tokenizers.bpe]
    pages: tuple[LessonPage, ...]


def all_lessons() -> list[Lesson]:
    """Read the bundled lessons, in the order of their files' names."""
    return [lesson_in(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.toml"))]


def lesson_in(source: str) -> Lesson:
    """Parse a lesson. A page keeps the tokenizers and text of the page before, unless it names its own."""
    written = tomllib.loads(source)
    learners = {key: _learner(table) for key, table in written["tokenizers"].items()}

    pages = []
    tokenizers = tuple(learners)[:1]  # The first page starts with the first tokenizer, and no text.
    text = ""
    for table in written["pages"]:
        fields = _with_tuples(table)
        tokenizers = fields.setdefault("tokenizers", tokenizers)
        text = fields.setdefault("text", text)
        pages.append(LessonPage(**fields))
    return Lesson(written["title"], written["summary"], learners, tuple(pages))


def _learner(table: dict[str, Any]) -> Learner:
    """Read a tokenizer's table. Every key but its name and its corpus is a setting for training."""
    settings = _with_tuples(table)
    name = settings.pop("name")
    corpus = RESOURCES / settings.pop("corpus")
    model = model_named(settings.pop("model", DEFAULT_MODEL.name))
    return Learner(name, corpus, Settings.of(model=model, **settings))


def _with_tuples(table: dict[str, Any]) -> dict[str, Any]:
    """Copy a TOML table, with tuples in place of its lists, so that what is made of it is immutable."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
