"""Nothing is clipped or overlaps at 1280×720, in either theme, and on a screen scaled to 200% too."""

import os
import subprocess
import sys

import pytest
from effort import THOROUGH
from layout_faults import faults_in
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

DIALOGS = [
    "Corpus Sources…",
    "Export…",
    "Coloured Text…",
    "Merge Diagram…",
    "Chart…",
    "Move This Merge…",
    "Pattern Workbench…",
    "Write the Rules…",
    "Open a Model's Tokenizer…",
]
THEMES = pytest.mark.parametrize("scheme", ["Light", "Dark"])


def test_the_check_sees_a_clipped_label_and_an_overlap(application, qtbot):
    qtbot.addWidget(window := QWidget())
    QLabel("far too long for its box", window).setGeometry(0, 0, 40, 20)
    QPushButton("Go", window).setGeometry(30, 0, 90, 30)
    window.setFixedSize(100, 100)
    window.show()
    assert faults_in(window) == [
        "QLabel('far too long for its box') is too narrow for its text",
        "QPushButton('Go') reaches outside its parent",
        "QLabel('far too long for its box') overlaps QPushButton('Go')",
    ]


def faults_on_every_tab(user):
    return {tab: faults for tab in user.every_tab() if (faults := faults_in(user.window))}


@THEMES
def test_every_tab_fits(user, scheme, model_files):
    assert user.window.devicePixelRatio() == float(os.environ.get("QT_SCALE_FACTOR", 1))
    assert faults_on_every_tab(user.choose(scheme)) == {}
    assert faults_on_every_tab(user.drop(model_files["bert"]).settle()) == {}


def test_every_tab_fits_at_twice_the_zoom(user):
    user.press(*["Ctrl+="] * 5)
    assert user.window.statusBar().currentMessage().startswith("Zoom 200%.")
    assert faults_on_every_tab(user) == {}


@THEMES
def test_every_dialog_fits(user, scheme):
    user.choose(scheme).click_text("book")
    for title in DIALOGS:
        dialog = user.choose(title).dialog()
        assert (title, faults_in(user.settle().dialog())) == (title, [])
        dialog.reject()


@pytest.mark.skipif("QT_SCALE_FACTOR" in os.environ, reason="this is the scaled run")
def test_all_of_that_holds_at_a_scale_of_200_percent():
    schemes = ["Light", "Dark"] if THOROUGH else ["Light"]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        " or ".join(schemes),
    ]
    run = subprocess.run(command, env=os.environ | {"QT_SCALE_FACTOR": "2"}, capture_output=True, text=True)
    assert run.returncode == 0 and f"{2 * len(schemes)} passed" in run.stdout, run.stdout
