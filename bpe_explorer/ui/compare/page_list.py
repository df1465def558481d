"""The list of Compare's pages. The window's menus need it before Compare itself is imported."""

from typing import NamedTuple

from bpe_explorer.ui.figures.kinds import FigureKind
from bpe_explorer.ui.panel_id import PanelId

# The key of a preference. It is true if some row has a context size, and so may put a mark in the editor.
HAS_CONTEXT = "has_context"


class PageRow(NamedTuple):
    """One page's names and key, and the kind of figure that it can export."""

    tab: str
    menu_entry: str
    key: str
    figure: FigureKind | None = None


COMPARE_PAGES = {
    PanelId.COMPARE_SPLITS: PageRow("Splits", "&Splits of My Text", "Alt+1", FigureKind.COMPARISON),
    PanelId.COMPARE_MEASURES: PageRow(
        "Measures", "&Measures on Held-Out Files", "Alt+2", FigureKind.MEASURES
    ),
    PanelId.COMPARE_SIZE: PageRow("Size", "Choosing a Vocabulary Si&ze", "Alt+3", FigureKind.SIZES),
    PanelId.COMPARE_VOCABULARIES: PageRow("Vocabularies", "Two &Vocabularies", "Alt+4"),
    PanelId.COMPARE_COST: PageRow("Cost", "&Cost and Context", "Alt+5"),
    PanelId.COMPARE_CHAT: PageRow("Chat", "C&hat Templates", "Alt+6"),
}
