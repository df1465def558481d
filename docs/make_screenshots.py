"""Makes the pictures in this folder from the real window: python docs/make_screenshots.py

It downloads GPT-2's and BERT's tokenizers, if they are not in the cache. All pictures are of one window, and
each starts from where the last one left it.
"""

import json
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bpe_explorer.core.base.job import finish
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.lessons.reading import all_lessons
from bpe_explorer.model_table.table import model_named
from bpe_explorer.project.corpora.samples import SAMPLES
from bpe_explorer.project.hub.download import download
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.application import make_window, prepare
from bpe_explorer.ui.lessons.window import LessonWindow
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.questions.why_not_panel import WhyNotPanel
from bpe_explorer.ui.window.main_window import MainWindow

FOLDER = Path(__file__).parent
LIBRARY_SAMPLE = SAMPLES[0]
LANGUAGES_SAMPLE = SAMPLES[-1]
LESSON_NUMBER = 4
STEP_IN_CORPUS = 4
# These are GPT-2's.
ID_OF_BOOKS = 3835
ID_OF_SHE = 673
STEP_TO_BAN = 1237


def wait() -> None:
    """Wait a moment. Unlike QTest's wait, this lets the background thread run."""
    loop = QEventLoop()
    QTimer.singleShot(200, loop.quit)
    loop.exec()


def settle(window: MainWindow) -> None:
    """Wait until the window has worked everything out, and drawn it."""
    wait()
    while not window.state.workspace.worker.idle:
        wait()
    wait()


def save_window(window: MainWindow, name: str) -> None:
    settle(window)
    window.statusBar().clearMessage()  # It may be left over from the picture before.
    window.grab().save(str(FOLDER / name))


def save_dialog(window: MainWindow, name: str) -> None:
    """Save a picture of the dialog that is open, and close it."""
    settle(window)
    dialog = QApplication.activeModalWidget()
    assert dialog
    dialog.grab().save(str(FOLDER / name))
    dialog.close()


def picture_first_launch(window: MainWindow) -> None:
    window.state.workspace.set_step(3)
    save_window(window, "window.png")


def picture_corpus(window: MainWindow) -> None:
    workspace = window.state.workspace
    window.places.bring_up(PanelId.CORPUS)
    workspace.set_step(STEP_IN_CORPUS)
    save_window(window, "corpus.png")
    window.places.bring_up(PanelId.TEXT)
    workspace.set_step(workspace.last_step)


def picture_why(window: MainWindow) -> None:
    window.places.bring_up(PanelId.WHY)
    save_window(window, "why.png")


def picture_lesson(window: MainWindow) -> None:
    lesson = LessonWindow(window)
    lesson.start_lesson(all_lessons()[LESSON_NUMBER - 1])
    for _ in range(2):
        settle(lesson)
        lesson.guide.next.click()
    save_window(lesson, "lesson.png")
    lesson.guide.leave.click()


def picture_figure_dialog(window: MainWindow) -> None:
    for entry in window.findChildren(QAction):
        if entry.text() == "Merge &Diagram…":
            entry.trigger()
    save_dialog(window, "figure.png")


def picture_why_not(window: MainWindow) -> None:
    window.files.open_paths([finish(download("openai-community/gpt2"))])
    settle(window)
    panel = window.places.bring_up(PanelId.WHY_NOT).findChild(WhyNotPanel)
    assert panel
    panel.typed.clear()
    QTest.keyClicks(panel.typed, "book|she|lf")
    window.state.workspace.select(ID_OF_BOOKS)
    save_window(window, "why-not.png")


def picture_fork(window: MainWindow) -> None:
    window.state.what_if.ban(STEP_TO_BAN)
    settle(window)
    window.state.workspace.select(ID_OF_SHE)
    window.places.bring_up(PanelId.STORY)
    window.places.bring_up(PanelId.WHAT_IF)
    save_window(window, "fork.png")
    window.places.bring_up(PanelId.CHART)
    window.places.bring_up(PanelId.WHY)


def picture_languages(window: MainWindow) -> None:
    window.appearance.choose_theme("Dark")
    window.state.tokenizers.open_sample(LANGUAGES_SAMPLE)
    window.places.bring_up(PanelId.NEXT_PAIRS)
    settle(window)
    window.panels.text.editor.place_cursor(window.state.text.data.index("рыба".encode()))
    window.state.workspace.set_step(25)
    save_window(window, "languages.png")
    window.appearance.choose_theme("Light")
    window.places.bring_up(PanelId.MERGES)


def picture_pipeline(window: MainWindow) -> None:
    window.state.text.replacement_wanted.emit("The unaffable keeper of the Café counted 1024 ﬁsh 🐟.")
    window.files.open_paths([finish(download("google-bert/bert-base-uncased"))])
    settle(window)
    window.panels.text.template.setChecked(True)
    window.places.bring_up(PanelId.PIPELINE)
    window.panels.text.editor.place_cursor(30)
    save_window(window, "pipeline.png")
    window.panels.text.template.setChecked(False)


def picture_compare(window: MainWindow) -> None:
    tokenizers = window.state.tokenizers
    # GPT-2 is to be compared as it was published, so its fork is deleted first.
    (gpt2,) = [opened for opened in tokenizers.all if "Fork" in opened.title]
    tokenizers.switch_to(gpt2)
    settle(window)
    window.state.what_if.delete_fork(1)
    settle(window)
    tokenizers.open_sample(LIBRARY_SAMPLE)
    window.state.text.replacement_wanted.emit(LIBRARY_SAMPLE.text)
    settle(window)
    window.places.bring_up(PanelId.COMPARE_SPLITS)
    assert tokenizers.current
    window.panels.compare.content.comparison.train(
        tokenizers.current, model_named("unigram"), model_named("boundless")
    )
    save_window(window, "compare.png")
    window.places.bring_up(PanelId.COMPARE_MEASURES)
    save_window(window, "measures.png")
    window.places.leave_compare()


def picture_sources(window: MainWindow, scratch: Path) -> None:
    samples = RESOURCES / "samples"
    paragraphs = (samples / "languages.txt").read_text("utf-8").split("\n\n")
    table = scratch / "harbour.jsonl"
    with table.open("w") as rows:
        for number, text in enumerate(paragraphs):
            rows.write(json.dumps({"id": number, "text": text}) + "\n")
    sources = [
        CorpusSource(table, weight=3),
        CorpusSource(samples / "library.txt"),
        CorpusSource(samples / "code.txt"),
    ]
    window.files.open_corpus(Corpus("").with_sources(sources))
    settle(window)
    window.files.sources.edit.trigger()
    save_dialog(window, "sources.png")


def main() -> None:
    application = QApplication([])
    prepare(application)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        window = make_window(config_folder=scratch, state_folder=scratch)
        window.resize(1280, 720)
        window.appearance.choose_theme("Light")
        window.show()
        window.files.start([])
        settle(window)
        picture_first_launch(window)
        window.state.tokenizers.open_sample(LIBRARY_SAMPLE)
        settle(window)
        picture_corpus(window)
        picture_why(window)
        picture_lesson(window)
        picture_figure_dialog(window)
        picture_why_not(window)
        picture_fork(window)
        picture_languages(window)
        picture_pipeline(window)
        picture_compare(window)
        picture_sources(window, scratch)
        window.close()


if __name__ == "__main__":
    main()
