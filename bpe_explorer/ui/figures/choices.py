"""How the user likes figures to look, which is remembered."""

from dataclasses import asdict, dataclass, fields

from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.palette import palette_of
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.widgets import theme


@dataclass(frozen=True)
class Choices:
    dark: bool
    transparent: bool = False
    caption: bool = True
    ids: bool = False

    @classmethod
    def remembered(cls, preferences: Preferences) -> "Choices":
        """Until a background is chosen, it is the window's."""
        usual = cls(theme.current().is_dark)
        return cls(
            *(preferences.get(f"figure_{each.name}", getattr(usual, each.name)) for each in fields(cls))
        )

    def remember(self, preferences: Preferences) -> None:
        before = asdict(self.remembered(preferences))
        for name, value in asdict(self).items():
            if value != before[name]:
                preferences.set(f"figure_{name}", value)

    @property
    def look(self) -> Look:
        colours = palette_of(self.dark, theme.current().is_colour_blind)
        return Look(colours, self.transparent, self.caption, self.ids)
