"""The look that is in force: its colours as Qt's, its fonts, and its zoom."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from bpe_explorer.figures.palette import Palette, palette_of
from bpe_explorer.project.corpora.samples import RESOURCES

SCHEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}
EDITOR_POINTS = 4  # larger than the window's font
DIMMED = 0.66  # the least opacity at which ink still has a contrast of 4.5:1


@dataclass(frozen=True, eq=False)
class Theme:
    """The roles are those of its palette."""

    palette: Palette
    is_dark: bool
    is_colour_blind: bool
    window: QColor
    surface: QColor
    ink: QColor
    muted: QColor
    line: QColor
    chip: QColor
    accent: QColor
    on_accent: QColor
    wash: QColor
    selected: QColor
    alarm: QColor
    tokens: tuple[QColor, ...]

    def of_series(self, number: int) -> QColor:
        return QColor(self.palette.of_series(number))


@cache
def _theme(dark: bool, colour_blind: bool) -> Theme:
    palette = palette_of(dark, colour_blind)
    roles = {role: QColor(name) for role, name in vars(palette).items() if isinstance(name, str)}
    return Theme(palette, dark, colour_blind, tokens=tuple(map(QColor, palette.tokens)), **roles)


_in_force = _theme(False, False), 1.0


class _Herald(QObject):
    changed = Signal()


_herald = _Herald()


def on_change(redraw: Callable[[], None]) -> None:
    """For a method of a widget that keeps a drawing. Qt's own StyleChange comes dozens of times a change."""
    _herald.changed.connect(redraw)


def current() -> Theme:
    return _in_force[0]


def zoom() -> float:
    """Of the text, its diagrams and the sentences about it. Controls and tables keep the system's size."""
    return _in_force[1]


@cache
def token_font(points_larger: int = 0) -> QFont:
    """For a script that it lacks, Qt takes an installed font that can shape that script."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QGuiApplication.font().pointSizeF() + points_larger)
    for ligatures in ("liga", "calt"):  # they would fuse what the tokenizer keeps apart
        font.setFeature(QFont.Tag(ligatures), 0)
    return font


@cache
def small_font() -> QFont:
    font = QGuiApplication.font()
    font.setPointSizeF(font.pointSizeF() * 0.84)
    return font


def apply(choice: str, colour_blind: bool = False, zoom: float = 1.0) -> None:
    global _in_force
    scheme = SCHEMES.get(choice, Qt.ColorScheme.Unknown)
    if scheme == Qt.ColorScheme.Unknown:
        scheme = QGuiApplication.styleHints().colorScheme()
    application, wanted = QApplication.instance(), (_theme(scheme == Qt.ColorScheme.Dark, colour_blind), zoom)
    assert isinstance(application, QApplication)
    if wanted != _in_force or not application.styleSheet():
        _in_force = wanted
        application.setPalette(_palette(current()))
        application.setStyleSheet(_style_sheet(*wanted))
        _herald.changed.emit()


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(theme.chip if theme.is_dark else theme.surface, theme.window)
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.ink),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
        ((role.PlaceholderText,), theme.muted),
    ):
        for each in roles:
            palette.setColor(each, colour)
    faded = QColor(theme.muted)
    faded.setAlpha(150)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette


def _style_sheet(theme: Theme, zoom: float) -> str:
    points = QGuiApplication.font().pointSizeF()
    return Template((RESOURCES / "window.qss").read_text("utf-8")).substitute(
        vars(theme.palette),
        tick=(RESOURCES / f"tick-{'dark' if theme.is_dark else 'light'}.svg").as_posix(),
        points=points * zoom,
        answer_points=(points + 2) * min(zoom, 1.6),
        caption_points=points * max(1, 0.75 * zoom),
        editor_points=(points + EDITOR_POINTS) * zoom,
    )
