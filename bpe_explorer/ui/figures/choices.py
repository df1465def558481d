"""How the user likes figures to look. The choices are remembered between launches."""

from dataclasses import dataclass

from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.palette import palette_of
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets import theme


@dataclass(frozen=True)
class FigureChoices:
    dark: bool
    transparent: bool
    caption: bool
    ids: bool

    @classmethod
    def remembered(cls, preferences: Preferences) -> "FigureChoices":
        """Return the last choices. Until a background is chosen, it is the window's own."""
        return cls(
            dark=preferences.get("figure_dark", theme.current().is_dark),
            transparent=preferences.get("figure_transparent", False),
            caption=preferences.get("figure_caption", True),
            ids=preferences.get("figure_ids", False),
        )

    def remember(self, preferences: Preferences) -> None:
        """Save only what has changed, so that a background that was never chosen still follows the window."""
        before = FigureChoices.remembered(preferences)
        if self.dark != before.dark:
            preferences.set("figure_dark", self.dark)
        if self.transparent != before.transparent:
            preferences.set("figure_transparent", self.transparent)
        if self.caption != before.caption:
            preferences.set("figure_caption", self.caption)
        if self.ids != before.ids:
            preferences.set("figure_ids", self.ids)

    @property
    def look(self) -> Look:
        """The same choices, as the code that draws a figure takes them."""
        colours = palette_of(dark=self.dark, colour_blind=theme.current().is_colour_blind)
        return Look(colours, is_transparent=self.transparent, has_caption=self.caption, has_ids=self.ids)
