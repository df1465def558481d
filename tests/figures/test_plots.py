"""The ticks of a chart's axes, and the part of a plot that is drawn."""

import numpy as np
import pytest

from bpe_explorer.figures.plots import Axis, Curve, Plot, value_axis
from bpe_explorer.figures.zoom import Zoom


@pytest.mark.parametrize(
    ("axis", "most", "expected"),
    [
        (Axis("", 0, 2, is_whole=True), 9, "0 1 2"),
        (Axis("", 0, 530), 3, "0 200 400"),
        (Axis("", 0, 0.35), 4, "0 0.1 0.2 0.3"),
        (Axis("", 0, 3.2e9, is_whole=True), 4, "0 1G 2G 3G"),
        (Axis("", 20_001, 20_012, is_whole=True), 3, "20,005 20,010"),
        (Axis("", 3e9, 3e9 + 2, is_whole=True), 3, "3,000,000,000 3,000,000,001 3,000,000,002"),
        (Axis("", 0, 32_000, is_log=True, is_whole=True), 6, "0 1 10 100 1k 10k"),
        (Axis("", 0, 3e6, is_log=True, is_whole=True), 4, "0 100 10k 1M"),
        (Axis("", 256, 3000, is_log=True, is_whole=True), 6, "500 1k 2k"),
        (Axis("", 300, 420, is_log=True, is_whole=True), 3, "300 350 400"),
    ],
)
def test_ticks_are_round_and_readable(axis, most, expected):
    assert " ".join(tick.text for tick in axis.ticks(most)) == expected


def plot_of(ys, is_log):
    curve = Curve(np.arange(len(ys)), ys)
    x_axis = Axis("Step", 0, len(ys) - 1, is_log=is_log, is_whole=True)
    return Plot(x_axis, value_axis("Count", [curve], is_whole=True, is_log=is_log), [curve])


@pytest.mark.parametrize("is_log", [False, True])
def test_a_long_curve_is_drawn_through_few_true_points_and_keeps_its_extremes_at_any_zoom(is_log):
    random = np.random.default_rng(0)
    ys = random.integers(0, 3_000_000_000, 200_001)
    zoom = Zoom(plot_of(ys, is_log))
    assert zoom.in_view().y.low == 0
    for _ in range(40):
        plot = zoom.in_view()
        (drawn,) = plot.curves
        wanted = ys[plot.x.low : plot.x.high + 1]
        assert len(drawn.xs) < 1000 and (drawn.xs[0], drawn.xs[-1]) == (plot.x.low, plot.x.high)
        assert (drawn.ys == ys[drawn.xs]).all()
        assert (drawn.ys.min(), drawn.ys.max()) == (wanted.min(), wanted.max())
        assert plot.y.holds(wanted.min()) and plot.y.holds(wanted.max())
        assert plot.x.ticks(3) and plot.y.ticks(3)
        zoom = zoom.closer(1.5, around=zoom.x_axis.at_share(random.random())).panned(random.uniform(-1, 1))
    assert zoom.closer(1e-9, around=0).span is None
