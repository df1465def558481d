"""Finds what a designer would call clipped or overlapping, from the widgets' geometry."""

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

from bpe_explorer.ui.widgets.labels import ElidedLabel

_PARTS = (QAbstractButton, QAbstractScrollArea, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QTabBar)


def faults_in(window):
    for _ in range(3):  # a layout's change reaches its parents in later turns of the event loop
        QApplication.processEvents()
    shown = [each for each in window.findChildren(QWidget) if each.isVisible() and each.window() is window]
    faults = [f"{_name(each)} {fault}" for each in shown for fault in _faults_of(each)]
    for parent in (window, *shown):
        parts = [
            each for each in shown if each.parent() is parent and isinstance(each, (*_PARTS, QDockWidget))
        ]
        faults += [
            f"{_name(one)} overlaps {_name(other)}"
            for one, other in combinations(parts, 2)
            if one.geometry().intersects(other.geometry())
        ]
    if window.width() > 1280 or window.height() > 720:
        faults.append(f"the window is {window.width()} by {window.height()}")
    return faults


def _faults_of(widget):
    parent = widget.parentWidget()
    scrolls = isinstance(parent.parentWidget(), QScrollArea) and parent is parent.parentWidget().viewport()
    if (
        isinstance(widget, _PARTS)
        and not scrolls
        and widget.width()
        and not parent.rect().contains(widget.geometry())
    ):
        yield "reaches outside its parent"
    if isinstance(widget, QLabel) and widget.text() and not isinstance(widget, ElidedLabel):
        if widget.wordWrap() and widget.heightForWidth(widget.width()) > widget.height():
            yield "has lost a line"
        if not widget.wordWrap() and widget.sizeHint().width() > widget.width():
            yield "is too narrow for its text"
    if isinstance(widget, QAbstractButton) and not (widget.text() and widget.icon().isNull()):
        return
    if isinstance(widget, QAbstractButton):
        metrics = widget.fontMetrics()
        if metrics.horizontalAdvance(widget.text().replace("&", "")) > widget.width() - 4:
            yield "is too narrow for its text"
        if metrics.height() > widget.height():
            yield "is too low for its text"
    if isinstance(widget, QTabBar) and widget.tabRect(widget.count() - 1).right() > widget.width():
        yield "hides a tab"
    if isinstance(widget, QToolBar) and any(
        each.isVisible() and not widget.widgetForAction(each).isVisible() for each in widget.actions()
    ):
        yield "hides a control"


def _name(widget):
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else widget.accessibleName()
    return f"{type(widget).__name__}({text[:40]!r})"
