import pytest
from driver import Driver

from bpe_explorer.ui.application import make_window, prepare


@pytest.fixture(scope="session")
def application(qapp):
    prepare(qapp)
    yield qapp
    qapp.aboutToQuit.emit()


def leave_any_lesson(window):
    if window.stand_in:
        window.stand_in.guide.leave.click()


@pytest.fixture
def launch(application, qtbot, tmp_path, monkeypatch):
    """Opens the window as a launch does. Every launch in a test shares one home folder."""

    def launch(*files):
        window = make_window(config_folder=tmp_path / "config", state_folder=tmp_path / "state")
        qtbot.addWidget(window, before_close_func=leave_any_lesson)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        window.files.start(list(files))
        return Driver(window, qtbot, monkeypatch).settle()

    return launch


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def student(user):
    """Has picked the five-word sample."""
    return user.choose("Five words")
