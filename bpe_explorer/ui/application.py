"""Starts Qt, opens the window, and runs until that is closed."""

import gc
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from bpe_explorer.core.base import utf8
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.error_guard import show_unexpected_errors
from bpe_explorer.ui.figures.clipboard import release_copied_figure
from bpe_explorer.ui.file_open_events import FileOpeningApplication
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets.true_text_edit import release_clipboard
from bpe_explorer.ui.window.main_window import MainWindow

if TYPE_CHECKING:
    from bpe_explorer.lessons.lesson import Lesson

_THREAD_SWITCH_SECONDS = 0.0002
_SIGNAL_CHECK_MILLISECONDS = 300


def run_window(files: list[Path]) -> int:
    """Open the window with these files, and return the exit status once it is closed."""
    # macOS sends an event for each file on the command line too. Qt drops those if it is given the arguments.
    application = FileOpeningApplication([utf8.without_surrogates(argument) for argument in sys.argv])
    prepare(application)
    folders = platformdirs.PlatformDirs("bpe-explorer", appauthor=False)
    window = make_window(config_folder=folders.user_config_path, state_folder=folders.user_state_path)
    show_unexpected_errors(partial(_show_error, window))
    # `main` turned the collector off for the launch. What has been made by now lives as long as the window.
    gc.freeze()
    gc.enable()
    window.show()
    window.files.start(files)
    application.open_files_with(partial(_open_for_system, window))
    _close_on_signals(application)
    return application.exec()


def prepare(application: QApplication) -> None:
    """Set up what all windows share. The tests call this too."""
    application.setApplicationName("BPE Explorer")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    application.setStyle("Fusion")
    application.aboutToQuit.connect(release_clipboard)
    application.aboutToQuit.connect(release_copied_figure)
    # One repaint calls into Python hundreds of times, and each call may wait this long for a busy job.
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    # A full collection would walk every object of Qt's bindings, with the window frozen meanwhile.
    gc.freeze()


def make_window(*, config_folder: Path, state_folder: Path) -> MainWindow:
    """Return the user's window, not yet shown. The folders are for its settings and for its autosave."""
    window = MainWindow(Preferences(config_folder), state_folder)
    window.lessons_menu.chosen.connect(partial(_start_lesson, window))
    window.files.lesson_opened.connect(partial(_open_lesson_file, window))
    return window


def _start_lesson(home: MainWindow, lesson: "Lesson") -> None:
    # Importing the lessons here saves a launch about 25 ms.
    from bpe_explorer.ui.lessons.window import LessonWindow

    LessonWindow(home).start_lesson(lesson)


def _open_lesson_file(home: MainWindow, path: Path) -> None:
    from bpe_explorer.ui.lessons.window import open_lesson_file

    open_lesson_file(home, path)


def _open_for_system(window: MainWindow, paths: list[Path]) -> None:
    """Open the files as if they had been dropped on the window that is on show."""
    window.window_on_show.files.open_after_start(paths)


def _show_error(window: MainWindow, message: str) -> None:
    window.window_on_show.banner.show_error(message)


def _close_on_signals(application: QApplication) -> None:
    """Make Ctrl+C in the terminal, a request to end, and a closed terminal close the window as usual."""
    signal_numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        signal_numbers.append(signal.SIGBREAK)
    elif signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup makes the program ignore it.
        signal_numbers.append(signal.SIGHUP)
    for signal_number in signal_numbers:
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, application.closeAllWindows))
    # Python handles a signal only while Python code is running, so this timer runs some now and then.
    heartbeat = QTimer(application, interval=_SIGNAL_CHECK_MILLISECONDS)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
