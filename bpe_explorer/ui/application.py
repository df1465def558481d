"""Starts Qt and the window."""

import gc
import signal
import sys
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from bpe_explorer.project.corpora.samples import RESOURCES
from bpe_explorer.ui.error_guard import show_unexpected_errors
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets.true_text_edit import release_clipboard
from bpe_explorer.ui.window.main_window import MainWindow


def prepare(application: QApplication) -> None:
    application.setApplicationName("BPE Explorer")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    application.setStyle("Fusion")
    application.aboutToQuit.connect(release_clipboard)
    # One repaint calls into Python hundreds of times, and each call may wait this long for a busy job.
    sys.setswitchinterval(0.0002)
    # A full collection would walk every object of Qt's bindings, with the window frozen meanwhile.
    gc.freeze()


def run_window(files: list[Path]) -> int:
    application = QApplication(sys.argv[:1])
    prepare(application)
    folders = platformdirs.PlatformDirs("bpe-explorer", appauthor=False)
    window = MainWindow(Preferences(folders.user_config_path, folders.user_state_path))
    show_unexpected_errors(lambda message: (window.stand_in or window).banner.show_error(message))
    gc.freeze()
    gc.enable()
    window.show()
    window.files.start(files)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: QTimer.singleShot(0, application.closeAllWindows))
    # Python handles a signal only while it is running.
    heartbeat = QTimer(window, interval=300)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return application.exec()
