"""This file reads a lesson from its TOML file, and refuses the mistakes that show without training."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.encodings import FileEncoding
from bpe_explorer.lessons.folder import LessonFolder, check_text_size
from bpe_explorer.lessons.lesson import Learner, Lesson, LessonPage
from bpe_explorer.lessons.toml_lines import LessonError
from bpe_explorer.lessons.toml_table import TomlTable, check_name
from bpe_explorer.model_table.table import model_named
from bpe_explorer.project.files.lesson_file import MAX_LESSON_BYTES, read_start_of
from bpe_explorer.project.resource_folder import RESOURCES

MAX_TOKENIZERS = 12
MAX_CORPUS_FILES = 12  # of one tokenizer
MAX_PAGES = 200
MAX_NAME_CHARACTERS = 200
MAX_PAGE_CHARACTERS = 10_000  # of what a page says, and of its text in the editor

LESSON_KEYS = ("title", "summary", "tokenizers", "pages")
_CORPUS_KEYS = ("corpus", "corpus_files", "corpus_text", "corpus_words")
_TEXT_SETTINGS = ("preset", "pattern", "ties")
_NUMBER_SETTINGS = ("vocabulary_size", "merges", "min_count")
_LIST_SETTINGS = ("specials", "normalisers")
_SETTINGS = ("model", *_TEXT_SETTINGS, *_NUMBER_SETTINGS, *_LIST_SETTINGS)
TOKENIZER_KEYS = ("name", *_CORPUS_KEYS, "parity", *_SETTINGS)
PAGE_KEYS = (
    "heading",
    "say",
    "panels",
    "tokenizers",
    "text",
    "word",
    "step",
    "token",
    "held_out",
    "measure",
    "predict",
)


@cache
def all_lessons() -> tuple[Lesson, ...]:
    """Read the bundled lessons, in the order of their files' names."""
    folder = RESOURCES / "lessons"
    return tuple(lesson_in(path.read_text("utf-8"), folder) for path in sorted(folder.glob("*.toml")))


def read_lesson(path: Path) -> Lesson:
    """Read a lesson from anywhere."""
    data, encoding = read_start_of(path)
    if len(data) > MAX_LESSON_BYTES:
        limit = byte_size(MAX_LESSON_BYTES)
        raise UserError(f"a lesson's file may have up to {limit}. Put its corpus in a file of its own.")
    try:
        source = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LessonError(line, "A character here cannot be read. Save the file as UTF-8.") from None
    lesson = lesson_in(source.replace("\r\n", "\n").replace("\r", "\n"), path.parent)
    if encoding.startswith("utf"):
        return lesson
    guess = FileEncoding(encoding).name
    note = f"{path.name} was read as {guess}, which is a guess. If letters look wrong, save it as UTF-8."
    return replace(lesson, notes=(note,))


def lesson_in(source: str, folder_path: Path) -> Lesson:
    """Parse a lesson, whose other files are in this folder."""
    written = TomlTable.parse(source)
    written.check_keys("The top of a lesson", LESSON_KEYS, required=["title"])
    title = written.text("title", longest=MAX_NAME_CHARACTERS)
    folder = LessonFolder(folder_path)
    learners = _learners(written.table("tokenizers", example="[tokenizers.first]"), folder)

    pages: list[LessonPage] = []
    for table in written.tables("pages"):
        if len(pages) == MAX_PAGES:
            raise table.mistake(f"A lesson may have up to {MAX_PAGES} pages. Make two lessons of it.")
        pages.append(_page(table, list(learners), folder, before=pages[-1] if pages else None))
    return Lesson(title, written.text("summary"), learners, tuple(pages), folder)


def check_window_names(lesson: Lesson, panels: Collection[str], measures: Collection[str]) -> None:
    """Refuse a page that asks for a panel or a chart's measure that the window does not have."""
    for page in lesson.pages:
        for panel in page.panels:
            with page.written.blaming("panels", panel):
                check_name(panel, "panel", panels, "The window")
        with page.written.blaming("measure"):
            check_name(page.measure, "measure", measures, "The chart")


def _learners(tokenizers: TomlTable, folder: LessonFolder) -> dict[str, Learner]:
    learners: dict[str, Learner] = {}
    for key, value in tokenizers.values.items():
        if not isinstance(value, dict):
            raise tokenizers.mistake("Each tokenizer begins with a line such as [tokenizers.first].", key)
        table = TomlTable(value, (*tokenizers.path, key), tokenizers.statements)
        if len(learners) == MAX_TOKENIZERS:
            raise table.mistake(f"A lesson may have up to {MAX_TOKENIZERS} tokenizers. Remove some.")
        table.check_keys("A tokenizer", TOKENIZER_KEYS)
        name = table.text("name", longest=MAX_NAME_CHARACTERS) or key
        if any(other.name == name for other in learners.values()):
            raise table.mistake(f"Another tokenizer is called “{name}” too. Change one of the names.", "name")
        learners[key] = Learner(name, _corpus(table, folder), _settings(table), table)
    return learners


def _corpus(table: TomlTable, folder: LessonFolder) -> Path | bytes | Corpus:
    given = [key for key in table.values if key in _CORPUS_KEYS]
    if len(given) != 1:
        problem = "A tokenizer needs exactly one of corpus, corpus_files, corpus_text and corpus_words."
        raise table.mistake(problem, given[-1] if given else "")
    key = given[0]
    if key == "corpus_files":
        return _corpus_of_files(table, folder)
    if "parity" in table:
        raise table.mistake("“parity” needs “corpus_files”, with one file for each language.", "parity")
    with table.blaming(key):
        if key == "corpus":
            return folder.file_named(table.text(key))
        if key == "corpus_words":
            return _text_of_words(table.table(key, example="corpus_words = { low = 5, lower = 2 }"))
        if not table.text(key).strip():
            raise UserError("The corpus is empty. Write some text to train on.")
        return table.text(key).encode()


def _corpus_of_files(table: TomlTable, folder: LessonFolder) -> Corpus:
    """Return a corpus whose sources are the `corpus_files`, with the parallel texts in `parity`, if any."""
    with table.blaming("corpus_files"):
        paths = [folder.file_named(name) for name in table.texts("corpus_files")]
        if not 1 <= len(paths) <= MAX_CORPUS_FILES:
            raise UserError(f"“corpus_files” takes from 1 to {MAX_CORPUS_FILES} files.")
    corpus = Corpus("").with_sources([CorpusSource(path, is_plain=True) for path in paths])
    if "parity" not in table:
        return corpus
    with table.blaming("parity"):
        return corpus.with_parallel_texts([folder.file_named(name) for name in table.texts("parity")])


def _text_of_words(words: TomlTable) -> bytes:
    """Return a line for each word, which has the word as often as the table says."""
    lines = []
    size = 0
    for word in words.values:
        count = words.whole_number(word)
        size += count * (len(word.encode()) + 1)
        check_text_size(size)
        lines.append(" ".join([word] * count) + "\n")
    return "".join(lines).encode()


def _settings(table: TomlTable) -> Settings:
    """Read the settings for training. They are tried after each key, so that a bad one can be named."""
    chosen: dict[str, Any] = {}
    settings = Settings.of()
    for key in _SETTINGS:
        if key not in table:
            continue
        with table.blaming(key):
            if key == "model":
                chosen[key] = model_named(table.text(key))
            elif key in _TEXT_SETTINGS:
                chosen[key] = table.text(key)
            elif key in _NUMBER_SETTINGS:
                chosen[key] = table.whole_number(key)
            else:
                chosen[key] = table.texts(key)
            settings = Settings.of(**chosen)
            _ = settings.pre_tokenizer  # Making it checks the pattern, the specials and the normalisers.
    return settings


def _page(table: TomlTable, keys: list[str], folder: LessonFolder, before: LessonPage | None) -> LessonPage:
    """Read a page. It keeps the tokenizers and the text of the page `before`, unless it has its own."""
    table.check_keys("A page", PAGE_KEYS, required=["heading", "say"])
    tokenizers = table.texts("tokenizers", default=before.tokenizers if before else (keys[0],))
    for key in tokenizers:
        with table.blaming("tokenizers", key):
            check_name(key, "tokenizer", keys, "The lesson")

    text = table.text("text", default=before.text if before else "", longest=MAX_PAGE_CHARACTERS)
    word = table.text("word", longest=MAX_NAME_CHARACTERS)
    if word not in text:
        raise table.mistake(f"The page's text does not have the word “{word}”. Add it to “text”.", "word")

    step = table.values.get("step")
    if step is not None and not isinstance(step, str):
        step = table.whole_number("step")
    with table.blaming("held_out"):
        held_out = folder.file_named(table.text("held_out")) if "held_out" in table else None
    return LessonPage(
        heading=table.text("heading", longest=MAX_NAME_CHARACTERS),
        say=table.text("say", longest=MAX_PAGE_CHARACTERS),
        panels=table.texts("panels", default=("text",)),
        tokenizers=tokenizers,
        text=text,
        word=word,
        step=step,
        token=table.text("token"),
        held_out=held_out,
        measure=table.text("measure", default="corpus_tokens"),
        predict=table.flag("predict"),
        written=table,
    )
