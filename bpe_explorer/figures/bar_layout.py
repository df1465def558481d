"""Where the bars of a chart stand: a group for each file, one unit wide, with a bar for each row."""

from collections.abc import Sequence
from dataclasses import dataclass

from bpe_explorer.compare.sheet import LOSS_MARK
from bpe_explorer.figures.plots import Axis

ABOUT_HOLLOW_BARS = f"{LOSS_MARK} A hollow bar loses text as unknown tokens, and looks better than it is"
_GROUP_WIDTH = 0.8


@dataclass(frozen=True)
class Bar:
    group: str
    name: str
    colour: int
    value: float
    text: str
    is_lossy: bool


class Bars:
    def __init__(self, bars: Sequence[Bar], title: str, is_share: bool) -> None:
        self.each, self.title, self.is_share = bars, title, is_share
        groups = {group: at for at, group in enumerate(dict.fromkeys(bar.group for bar in bars))}
        names = {name: at for at, name in enumerate(dict.fromkeys(bar.name for bar in bars))}
        self.width = _GROUP_WIDTH / max(1, len(names))
        self.places = [
            groups[bar.group] + (names[bar.name] + 0.5) * self.width - _GROUP_WIDTH / 2 for bar in bars
        ]
        self.heights = [bar.value * (100 if is_share else 1) for bar in bars]
        self.has_loss = any(bar.is_lossy for bar in bars)
        # A lone file would otherwise have bars as wide as the chart.
        margin = 0.5 + max(0, 10 - len(bars)) / 2 * self.width
        self.x = Axis(
            "", -margin, max(1, len(groups)) - 1 + margin, [(at, group) for group, at in groups.items()]
        )
        self.y = Axis.from_zero(title + ", %" * is_share, 1.15 * max(self.heights, default=0) or 1, 7)
