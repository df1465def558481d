"""Reads and prepares a lesson from a user's file in the background, and shows any mistake in the banner."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.figures.step_measures import MEASURES
from bpe_explorer.lessons.preparing import Scene, prepare_lesson
from bpe_explorer.lessons.reading import check_window_names, read_lesson
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.window.main_window import MainWindow


class LoadedLesson(NamedTuple):
    path: Path
    title: str
    scenes: list[Scene]


def read_and_prepare(path: Path) -> Job[LoadedLesson]:
    """Read a lesson, check all of it, and train its tokenizers."""
    yield None
    lesson = read_lesson(path)
    check_window_names(lesson, panels=list(PanelId), measures=[measure.key for measure in MEASURES])
    scenes = yield from prepare_lesson(lesson)
    return LoadedLesson(path, lesson.title, scenes)


def load_lesson_file(window: MainWindow, path: Path, then: Callable[[LoadedLesson], None]) -> None:
    """Load the lesson on this window's thread for jobs, and call `then` unless it has a mistake."""

    def on_loaded(loaded: LoadedLesson) -> None:
        window.statusBar().clearMessage()
        then(loaded)

    def on_error(error: UserError) -> None:
        window.statusBar().clearMessage()
        window.banner.show_error(f"Cannot run {path.name} as a lesson: {error}")
        # The file only looked like a lesson, and may have been meant as a corpus.
        train = partial(window.files.open_corpus, Corpus.of_files([path]))
        window.banner.offer(action(window.banner, "Train on It as Text", train))

    window.banner.hide()
    window.statusBar().showMessage(f"Preparing the lesson {path.name}…")
    Channel(window.state.workspace.worker, Priority.TASK).submit(
        read_and_prepare(path), on_loaded, on_error=on_error
    )
