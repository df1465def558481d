import importlib
import sys

import pytest
from driver import Driver
from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont

from bpe_explorer.project.corpora.samples import FIVE_WORDS, SAMPLES
from bpe_explorer.ui.application import make_window, prepare
from bpe_explorer.ui.state import open_tokenizers


@pytest.fixture(scope="session")
def application(qapp):
    # Once pyqtgraph is loaded, a chart is drawn at once. So no test depends on whether it runs first.
    importlib.import_module("bpe_explorer.ui.charts.plot_area")
    if sys.platform == "win32":  # The offscreen platform asks for fonts by names that only Linux knows.
        QFont.insertSubstitutions("Sans Serif", ["Noto Sans", "Segoe UI"])
        QFont.insertSubstitutions("monospace", ["Noto Sans Mono", "Consolas"])
    prepare(qapp)
    yield qapp
    qapp.aboutToQuit.emit()


def leave_any_lesson(window):
    if window.stand_in:
        window.stand_in.guide.leave.click()


@pytest.fixture
def true_launch(application, qtbot, tmp_path, monkeypatch):
    """Opens the window as a launch does. Every launch in a test shares one home folder."""
    # A real launch builds its window with no style sheet in force, which takes less than half the time.
    # The last test's windows are deleted first, or they would be restyled too.
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    application.setStyleSheet("")

    def launch(*files):
        is_first_launch = not (tmp_path / "config" / "settings.ini").exists()
        window = make_window(config_folder=tmp_path / "config", state_folder=tmp_path / "state")
        if is_first_launch:
            window.resize(1280, 720)  # The offscreen platform's screen is smaller than any laptop's.
        qtbot.addWidget(window, before_close_func=leave_any_lesson)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        window.files.start(list(files))
        return Driver(window, qtbot, monkeypatch).settle()

    return launch


@pytest.fixture
def launch(true_launch, monkeypatch):
    """The same, but an empty home opens on The island library, which gives most tests more to work with."""
    monkeypatch.setattr(open_tokenizers, "FIRST_SAMPLE", SAMPLES[0])
    return true_launch


@pytest.fixture
def newcomer(true_launch):
    """Has launched the program for the first time, and sees the five words at step 0."""
    return true_launch()


@pytest.fixture
def user(launch):
    """Sees The island library, at its last step."""
    return launch()


@pytest.fixture
def student(launch, monkeypatch):
    """Sees the five words, at their last step."""
    with monkeypatch.context() as patch:
        patch.setattr(open_tokenizers, "FIRST_SAMPLE", FIVE_WORDS)
        return launch()
