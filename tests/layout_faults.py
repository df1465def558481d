"""Finds what a designer would call clipped or overlapping, from the widgets' geometry."""

from collections import defaultdict
from itertools import combinations

from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDockWidget,
    QLabel,
    QLineEdit,
    QScrollArea,
    QTabBar,
    QToolBar,
    QWidget,
)

from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.containers import ScrollsIfCramped
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.scrolling_column import ScrollingColumn

_PARTS = (QAbstractButton, QAbstractScrollArea, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QTabBar)
_MOST_WIDTH = 1280
_MOST_HEIGHT = 720
_BUTTON_PADDING = 4


def faults_in(window):
    """Returns a sentence for each fault, so a sound window gives an empty list."""
    for _ in range(3):  # a layout's change reaches its parents in later turns of the event loop
        QApplication.processEvents()
    shown = [each for each in window.findChildren(QWidget) if each.isVisible() and each.window() is window]
    faults = []
    for widget in shown:
        faults += [f"{_name(widget)} {fault}" for fault in _faults_of(widget)]
    children_of = defaultdict(list)
    for widget in shown:
        children_of[widget.parent()].append(widget)
    for siblings in children_of.values():
        faults += _overlaps_among(siblings)
    if window.width() > _MOST_WIDTH or window.height() > _MOST_HEIGHT:
        faults.append(f"the window is {window.width()} by {window.height()}")
    return faults


def _overlaps_among(siblings):
    parts = [widget for widget in siblings if isinstance(widget, (*_PARTS, QDockWidget))]
    for one, other in combinations(parts, 2):
        if one.geometry().intersects(other.geometry()):
            yield f"{_name(one)} overlaps {_name(other)}"


def _faults_of(widget):
    if isinstance(widget, _PARTS) and _sticks_out(widget):
        yield "reaches outside its parent"
    if isinstance(widget, QLabel) and widget.text() and not isinstance(widget, ElidedLabel):
        if widget.wordWrap() and widget.heightForWidth(widget.width()) > widget.height():
            yield "has lost a line"
        if not widget.wordWrap() and widget.sizeHint().width() > widget.width():
            yield "is too narrow for its text"
    if isinstance(widget, QAbstractButton) and widget.text() and widget.icon().isNull():
        metrics = widget.fontMetrics()
        if metrics.horizontalAdvance(widget.text().replace("&", "")) > widget.width() - _BUTTON_PADDING:
            yield "is too narrow for its text"
        if metrics.height() > widget.height():
            yield "is too low for its text"
    if isinstance(widget, QTabBar) and widget.tabRect(widget.count() - 1).right() > widget.width():
        yield "hides a tab"
    # Only a zoom can excuse a panel that scrolls as a whole, or a column of controls that scrolls sideways.
    if isinstance(widget, ScrollsIfCramped | ScrollingColumn) and theme.zoom() == 1:
        if widget.horizontalScrollBar().isVisible():
            yield "is too narrow for its panel"
        if isinstance(widget, ScrollsIfCramped) and widget.verticalScrollBar().isVisible():
            yield "is too low for its panel"
    if isinstance(widget, QToolBar) and _hides_a_control(widget):
        yield "hides a control"


def _sticks_out(widget):
    parent = widget.parentWidget()
    grandparent = parent.parentWidget()
    if isinstance(grandparent, QScrollArea) and parent is grandparent.viewport():
        return False  # It scrolls.
    return widget.width() > 0 and not parent.rect().contains(widget.geometry())


def _hides_a_control(toolbar):
    return any(
        each.isVisible() and not toolbar.widgetForAction(each).isVisible() for each in toolbar.actions()
    )


def _name(widget):
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else widget.accessibleName()
    return f"{type(widget).__name__}({text[:40]!r})"
