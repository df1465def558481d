"""Every override of one of Qt's virtual methods is guarded, and a guarded one cannot crash the program."""

import importlib
import inspect
import pkgutil
import subprocess
import sys

from PySide6.QtWidgets import QWidget

from bpe_explorer import ui
from bpe_explorer.ui.error_guard import guarded

# These only hide a method of Qt's from Python. They are not virtual, so Qt never calls them.
NOT_VIRTUAL = {"ElidedLabel.text", "ElidedLabel.setText"}
GUARD_CODE = guarded(lambda: None).__code__


def classes_of_the_window():
    for found in pkgutil.walk_packages(ui.__path__, "bpe_explorer.ui."):
        for _, kind in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            if kind.__module__ == found.name:
                yield kind


def overrides_in(kind):
    """Yields each of our methods, inherited ones too, that has the name of a method of a base from Qt."""
    qt_bases = [base for base in kind.__mro__ if base.__module__.startswith("PySide6")]
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        is_ours = not method.__module__.startswith("pyqtgraph")
        if is_ours and not name.startswith("__") and any(name in vars(base) for base in qt_bases):
            yield method


def unguarded_in(kind):
    return {method.__qualname__ for method in overrides_in(kind) if method.__code__ is not GUARD_CODE}


def test_the_search_finds_an_override_without_a_guard():
    class Careless(QWidget):
        @guarded
        def paintEvent(self, event): ...

        def heightForWidth(self, width): ...

        def of_our_own(self): ...

    assert [name.split(".")[-1] for name in unguarded_in(Careless)] == ["heightForWidth"]


def test_every_override_is_guarded():
    unguarded = set()
    for kind in classes_of_the_window():
        unguarded |= unguarded_in(kind)
    assert unguarded == NOT_VIRTUAL


def test_every_override_that_returns_a_value_has_a_fallback_of_that_type():
    may_be_none = ("None", "Any", "QMimeData")
    wrong = set()
    for kind in classes_of_the_window():
        for method in overrides_in(kind):
            returned = method.__annotations__["return"]
            if method.__code__ is GUARD_CODE and getattr(returned, "__name__", "None") not in may_be_none:
                fallback = inspect.getclosurevars(method).nonlocals["fallback"]
                if type(fallback) is not returned:
                    wrong.add(method.__qualname__)
    assert wrong == set()


# Without the guards, this program either stops or loses an error, depending on the version of PySide.
BROKEN_WINDOW = """
from PySide6.QtCore import QAbstractListModel, QSize, QTimer
from PySide6.QtWidgets import QApplication, QListView, QVBoxLayout, QWidget
from bpe_explorer.ui import error_guard
from bpe_explorer.ui.error_guard import guarded, guarded_returning

class Model(QAbstractListModel):
    @guarded_returning(0)
    def rowCount(self, parent):
        fail("rowCount")
        return 3

class Widget(QWidget):
    @guarded_returning(False)
    def event(self, event):
        return super().event(event)

    @guarded
    def paintEvent(self, event):
        fail("paintEvent")

    @guarded_returning(QSize(50, 50))
    def sizeHint(self):
        fail("sizeHint")
        return QSize(50, 50)

def fail(name):
    if is_broken:
        raise ValueError(name)

application = QApplication([])
is_broken = False
window, view, widget = QWidget(), QListView(), Widget()
view.setModel(Model(view))
layout = QVBoxLayout(window)
layout.addWidget(view)
layout.addWidget(widget)
window.show()

error_guard.log_unexpected = str
error_guard.show_unexpected_errors(print)
is_broken = True
widget.updateGeometry()
window.update()
QTimer.singleShot(0, window.grab)
QTimer.singleShot(0, lambda: QTimer.singleShot(0, application.exit))
application.exec()
"""


def test_errors_in_guarded_overrides_are_shown_and_the_program_lives_on():
    run = subprocess.run([sys.executable, "-c", BROKEN_WINDOW], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert set(run.stdout.split()) == {"rowCount", "paintEvent", "sizeHint"}
