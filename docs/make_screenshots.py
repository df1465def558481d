"""Makes the pictures in this folder from the real window: python docs/make_screenshots.py

It downloads GPT-2's and BERT's tokenizers, if they are not in the cache.
"""

import json
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bpe_explorer.core.base.job import finish
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.lessons.lesson import all_lessons
from bpe_explorer.model_table.table import model_named
from bpe_explorer.project.corpora.samples import RESOURCES, SAMPLES
from bpe_explorer.project.hub.download import download
from bpe_explorer.ui.application import prepare
from bpe_explorer.ui.lessons.window import LessonWindow
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.window.main_window import MainWindow

FOLDER = Path(__file__).parent


def wait() -> None:
    """Unlike QTest's, this lets the worker thread run."""
    loop = QEventLoop()
    QTimer.singleShot(200, loop.quit)
    loop.exec()


def settle(window: MainWindow) -> None:
    wait()
    while not window.workspace.worker.idle:
        wait()
    wait()


def compare(window: MainWindow) -> None:
    window.text_panel.template.setChecked(False)
    window.document.switch_to(next(work for work in window.document.works if "Fork" in work.title))
    settle(window)
    window.what_if.delete_fork(1)
    settle(window)
    window.document.open_sample(SAMPLES[0])
    window.text.replacement_wanted.emit(SAMPLES[0].text)
    settle(window)
    window.compare.show_page(0)
    assert window.compare.panel and window.document.current
    window.compare.panel.comparison.train(
        window.document.current, model_named("unigram"), model_named("boundless")
    )
    settle(window)
    window.grab().save(str(FOLDER / "compare.png"))
    window.compare.show_page(1)
    settle(window)
    window.grab().save(str(FOLDER / "measures.png"))
    window.compare.leave()


def teach(window: MainWindow) -> None:
    window.start_lesson(all_lessons()[3])
    lesson = window.stand_in
    assert isinstance(lesson, LessonWindow)
    for _ in range(2):
        settle(lesson)
        lesson.guide.next.click()
    settle(lesson)
    lesson.grab().save(str(FOLDER / "lesson.png"))
    lesson.guide.leave.click()
    next(entry for entry in window.figures.menu.actions() if "Diagram" in entry.text()).trigger()
    save_dialog(window, "figure.png")


def save_dialog(window: MainWindow, name: str) -> None:
    settle(window)
    dialog = QApplication.activeModalWidget()
    assert dialog
    dialog.grab().save(str(FOLDER / name))
    dialog.close()


def main() -> None:
    application = QApplication([])
    prepare(application)
    with tempfile.TemporaryDirectory() as home:
        window = MainWindow(Preferences(Path(home), Path(home)))
        window.appearance.choose_theme("Light")
        window.show()
        window.files.start([])
        settle(window)
        assert window.questions.why.explanation
        window.workspace.set_step(window.questions.why.explanation.joins[-2].step)
        settle(window)
        window.grab().save(str(FOLDER / "window.png"))
        window.workspace.set_step(window.workspace.last_step)
        teach(window)

        window.files.open_paths([finish(download("openai-community/gpt2"))])
        settle(window)
        window.questions.bring_up("why_not")
        why_not = window.questions.why_not
        why_not.typed.clear()
        QTest.keyClicks(why_not.typed, "book|she|lf")
        window.workspace.select(3835)
        settle(window)
        window.grab().save(str(FOLDER / "why-not.png"))

        window.what_if.ban(1237)
        settle(window)
        window.workspace.select(673)
        window.questions.bring_up("story")
        settle(window)
        window.grab().save(str(FOLDER / "fork.png"))
        window.chart_tabs.setCurrentIndex(0)
        window.questions.bring_up("why")

        window.appearance.choose_theme("Dark")
        window.document.open_sample(SAMPLES[-1])
        window.merge_tabs.setCurrentIndex(1)
        settle(window)
        window.text_panel.editor.place_cursor(window.text.data.index("рыба".encode()))
        window.workspace.set_step(25)
        settle(window)
        window.grab().save(str(FOLDER / "languages.png"))

        window.appearance.choose_theme("Light")
        window.text.replacement_wanted.emit("The unaffable keeper of the Café counted 1024 ﬁsh 🐟.")
        window.files.open_paths([finish(download("google-bert/bert-base-uncased"))])
        settle(window)
        window.text_panel.template.setChecked(True)
        window.merge_tabs.setCurrentIndex(0)
        window.questions.bring_up("pipeline")
        window.text_panel.editor.place_cursor(30)
        settle(window)
        window.grab().save(str(FOLDER / "pipeline.png"))

        compare(window)

        lines = (RESOURCES / "samples" / "languages.txt").read_text("utf-8").split("\n\n")
        with (table := Path(home, "harbour.jsonl")).open("w") as rows:
            rows.writelines(
                json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(lines)
            )
        samples = (CorpusSource(RESOURCES / "samples" / name) for name in ("library.txt", "code.txt"))
        window.files.open_corpus(Corpus("").with_sources([CorpusSource(table, 3), *samples]))
        settle(window)
        window.files.sources.edit.trigger()
        save_dialog(window, "sources.png")
        window.close()


if __name__ == "__main__":
    main()
