"""The columns of the table in `panels.py`, which has a row for each panel of the window."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from PySide6.QtWidgets import QWidget

from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.figures.offer import OfferFigure
from bpe_explorer.ui.panel_id import PanelId


class Area(Enum):
    """A part of the window. The toolbar and the middle stay where they are, and the others are docks.

    ┌────────────── TOOLBAR ──────────────┐
    │        │      MIDDLE       │ MERGES │
    │ CORPUS ├───────────────────┼────────┤
    │        │     QUESTIONS     │ CHART  │
    └────────┴───────────────────┴────────┘
    """

    TOOLBAR = auto()
    CORPUS = auto()
    MIDDLE = auto()
    QUESTIONS = auto()
    MERGES = auto()
    CHART = auto()


@dataclass(frozen=True)
class GoTo:
    """An entry in View > Go to. It brings the panel up, and gives it the focus."""

    title: str
    key: str = ""


@dataclass(frozen=True)
class Ask:
    """An entry in View > Explain. It brings the panel up, and leaves the focus where the user is typing."""

    title: str
    key: str = ""


@dataclass(frozen=True)
class PanelRow:
    panel: PanelId
    area: Area
    tab: str | None  # The toolbar and the corpus's dock have no tabs. They lay their own parts out.
    widget: QWidget
    menu_entry: GoTo | Ask | None = None
    section: str | None = None  # Neighbouring rows may share a tab. Each is then a section, with this title.
    control: QWidget | None = None  # It stands beside the tabs while the panel is on show.
    inside: PanelId | None = None  # A panel with no tab may stand inside another, which is brought up first.
    reveal: Callable[[], None] | None = None  # This sets a switch that must be set for the panel to show.
    # These are in File > Figures, and in the panel's context menu.
    figures: Mapping[FigureKind, OfferFigure] = field(default_factory=dict)
