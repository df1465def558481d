"""This file holds the colours, the fonts and the zoom that are in force in the whole window.

The View menu calls `apply` to change them. A widget that paints itself asks for `current()` and `zoom()`
at each paint. Qt's own widgets get theirs from Qt's palette and from the style sheet, resources/window.qss.

The zoom enlarges the application's font, so a size that comes from font metrics follows it. A size in pixels
must go through `scaled`. A drawing that scales its whole painter asks for fonts with `zoomed=False` instead.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from bpe_explorer.figures.palette import Palette, palette_of
from bpe_explorer.project.resource_folder import RESOURCES

SCHEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}
DIMMED = 0.66  # This is the least opacity at which ink still has a contrast of 4.5:1.
_DISABLED_ALPHA = 150  # out of 255

EDITOR_POINTS = 4  # The editor's font is this much larger than the window's.
_ANSWER_POINTS = 2  # The buttons that answer a lesson's question are this much larger.
_SMALL_FONT_SCALE = 0.84


@dataclass(frozen=True, eq=False)
class Theme:
    """A palette's colours as Qt's colours, ready for painting."""

    palette: Palette
    is_dark: bool
    is_colour_blind: bool
    window: QColor  # behind the panels
    surface: QColor  # behind text, tables and figures
    ink: QColor  # for text
    muted: QColor  # for text and lines that matter less
    line: QColor  # for borders and grids
    chip: QColor  # behind a token that has no place in the text, and so no colour
    accent: QColor  # for what is current, such as the newest merge
    on_accent: QColor  # for text that stands on the accent
    wash: QColor  # behind the current row
    selected: QColor  # around the selected token
    alarm: QColor  # behind an error
    tokens: tuple[QColor, ...]  # behind the tokens of a text

    @property
    def tint(self) -> QColor:
        """The colour of a chip or a bar that stands out from the grey ones."""
        return self.tokens[0]

    def of_series(self, number: int) -> QColor:
        """Return the colour of a chart's bar or curve, counted from 0."""
        return QColor(self.palette.of_series(number))


@cache
def _theme_for(is_dark: bool, is_colour_blind: bool) -> Theme:
    palette = palette_of(is_dark, is_colour_blind)
    return Theme(
        palette,
        is_dark,
        is_colour_blind,
        window=QColor(palette.window),
        surface=QColor(palette.surface),
        ink=QColor(palette.ink),
        muted=QColor(palette.muted),
        line=QColor(palette.line),
        chip=QColor(palette.chip),
        accent=QColor(palette.accent),
        on_accent=QColor(palette.on_accent),
        wash=QColor(palette.wash),
        selected=QColor(palette.selected),
        alarm=QColor(palette.alarm),
        tokens=tuple(map(QColor, palette.tokens)),
    )


class _InForce(QObject):
    """The theme and the zoom that were last applied."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.theme = _theme_for(is_dark=False, is_colour_blind=False)
        self.zoom = 1.0


_in_force = _InForce()


def on_change(redraw: Callable[[], None]) -> None:
    """Call `redraw` after each change of theme or zoom. It must be a method of a widget, to end with it.

    This is for a widget that keeps a drawing. Qt's own StyleChange event may come several times a change.
    """
    _in_force.changed.connect(redraw)


def keep_fitted(widget: QObject, fit: Callable[[], object]) -> None:
    """Call `fit`, which sets a size or a font, now and after each change for as long as the widget lives."""
    fit()
    on_change(_Fitter(widget, fit).run)


class _Fitter(QObject):
    """Qt disconnects a method when its object is deleted, but would go on calling a plain function."""

    def __init__(self, widget: QObject, fit: Callable[[], object]) -> None:
        super().__init__(widget)
        self._fit = fit

    def run(self) -> None:
        self._fit()


def current() -> Theme:
    return _in_force.theme


def zoom() -> float:
    """Return how many times its plain size everything in the window is drawn."""
    return _in_force.zoom


def scaled(pixels: float) -> int:
    """Return what a length that is meant for a zoom of 100% comes to now."""
    return round(pixels * _in_force.zoom)


def window_font(*, zoomed: bool = True) -> QFont:
    """Return the font of ordinary words and numbers."""
    return _resized(_system_font(), _in_force.zoom if zoomed else 1)


def small_font(*, zoomed: bool = True) -> QFont:
    return _resized(window_font(zoomed=zoomed), _SMALL_FONT_SCALE)


def token_font(points_larger: int = 0, *, zoomed: bool = True) -> QFont:
    """Return the fixed-width font for tokens. For a script that it lacks, Qt takes another installed font."""
    return _token_font_at(_in_force.zoom if zoomed else 1, points_larger)


@cache
def _token_font_at(zoom: float, points_larger: int) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF((_system_font().pointSizeF() + points_larger) * zoom)
    # Ligatures are turned off, as they would fuse what the tokenizer keeps apart.
    for feature in ("liga", "calt"):
        font.setFeature(QFont.Tag(feature), 0)
    return font


@cache
def _system_font() -> QFont:
    """Return the font that the application had at the start. `apply` calls this before it sets another."""
    return QGuiApplication.font()


def _resized(font: QFont, factor: float) -> QFont:
    resized = QFont(font)
    resized.setPointSizeF(font.pointSizeF() * factor)
    return resized


def apply(choice: str, colour_blind: bool = False, zoom: float = 1.0) -> None:
    """Restyle the whole application. `choice` is a name in SCHEMES; any other name counts as "System"."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    theme = _theme_for(is_dark=_means_dark(choice), is_colour_blind=colour_blind)
    if theme is _in_force.theme and zoom == _in_force.zoom and application.styleSheet():
        return
    _in_force.theme = theme
    _in_force.zoom = zoom
    application.setPalette(_qt_palette(theme))
    application.setFont(window_font())
    # Qt tells a window that has never been shown only later, after the style sheet has fixed its old font.
    for window in application.topLevelWidgets():
        application.sendEvent(window, QEvent(QEvent.Type.ApplicationFontChange))
    _set_style_sheet(application, _style_sheet(theme, zoom))
    _in_force.changed.emit()


def _set_style_sheet(application: QApplication, sheet: str) -> None:
    """Qt restyles each widget that the old sheet has styled, and with each one all the widgets inside it.

    So it is made to forget all but the windows. That restyles a widget once, and is about seven times faster.
    """
    if application.styleSheet():
        style = application.style()
        style.unpolish(application)
        for window in application.topLevelWidgets():
            style.polish(window)
    application.setStyleSheet(sheet)


def _means_dark(choice: str) -> bool:
    scheme = SCHEMES.get(choice, Qt.ColorScheme.Unknown)
    if scheme == Qt.ColorScheme.Unknown:
        scheme = QGuiApplication.styleHints().colorScheme()
    return scheme == Qt.ColorScheme.Dark


def _qt_palette(theme: Theme) -> QPalette:
    button_colour = theme.chip if theme.is_dark else theme.surface
    palette = QPalette(button_colour, theme.window)
    roles = QPalette.ColorRole
    colour_of_role = {
        roles.Base: theme.surface,
        roles.ToolTipBase: theme.surface,
        roles.WindowText: theme.ink,
        roles.Text: theme.ink,
        roles.ButtonText: theme.ink,
        roles.ToolTipText: theme.ink,
        roles.Highlight: theme.accent,
        roles.Link: theme.accent,
        roles.Accent: theme.accent,
        roles.HighlightedText: theme.on_accent,
        roles.PlaceholderText: theme.muted,
    }
    for role, colour in colour_of_role.items():
        palette.setColor(role, colour)

    faded = QColor(theme.muted)
    faded.setAlpha(_DISABLED_ALPHA)
    for role in (roles.WindowText, roles.Text, roles.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, faded)
    return palette


def _style_sheet(theme: Theme, zoom: float) -> str:
    """Return window.qss with its $names filled in, and with its lengths in pixels zoomed."""
    text = (RESOURCES / "window.qss").read_text("utf-8")
    tick_file = "tick-dark.svg" if theme.is_dark else "tick-light.svg"
    points = _system_font().pointSizeF()

    def pixels(length: int) -> int:
        return max(1, int(length * zoom))

    zoomed = re.sub(r"(\d+)px", lambda length: f"{pixels(int(length[1]))}px", text)
    return Template(zoomed).substitute(
        vars(theme.palette),
        tick=(RESOURCES / tick_file).as_posix(),
        # These are for radio buttons. Qt draws square corners if a radius is more than half of the width.
        ring_radius=pixels(12) // 2 + pixels(1),
        dot_radius=pixels(6) // 2 + pixels(4),
        answer_points=(points + _ANSWER_POINTS) * zoom,
        editor_points=(points + EDITOR_POINTS) * zoom,
    )
