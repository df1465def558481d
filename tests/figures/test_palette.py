from itertools import combinations, product

import numpy as np
import pytest

from bpe_explorer.figures.palette import LIGHT, palette_of
from bpe_explorer.figures.token_colours import COLOURS

EVERY_PALETTE = pytest.mark.parametrize(("dark", "colour_blind"), list(product([False, True], repeat=2)))
SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
# The model of Machado, Oliveira and Fernandes (2009) at full severity, for linear RGB.
EYES = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
PLAINLY_DIFFERENT = 15  # in CIE76, where about 2.3 is just noticeable


def linear(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


def contrast(one, other):
    darker, lighter = sorted(SRGB_TO_XYZ[1] @ linear(colour) for colour in (one, other))
    return (lighter + 0.05) / (darker + 0.05)


def distance(one, other, eyes):
    def lab(colour):
        xyz = SRGB_TO_XYZ @ np.clip(EYES[eyes] @ linear(colour), 0, 1) / SRGB_TO_XYZ.sum(axis=1)
        x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29)
        return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])

    return np.linalg.norm(lab(one) - lab(other))


def test_the_measures_give_well_known_values():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#777777", "#ffffff") < 4.5 < contrast("#767676", "#ffffff")
    assert distance("#000000", "#ffffff", "typical") == pytest.approx(100)
    red, green = "#d62728", "#2ca02c"
    assert distance(red, green, "deuteranopia") < PLAINLY_DIFFERENT < distance(red, green, "typical")


@EVERY_PALETTE
def test_text_has_the_contrast_that_wcag_asks_for(dark, colour_blind):
    colours = palette_of(dark, colour_blind)
    plain = [colours.surface, colours.window, colours.chip, colours.wash, colours.alarm]
    pairs = [
        *product([colours.ink], [*plain, colours.line, *colours.tokens]),
        *product([colours.muted, colours.accent], plain),
        *product([colours.selected], [colours.surface, colours.window]),
        (colours.on_accent, colours.accent),
    ]
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


@pytest.mark.parametrize("eyes", EYES)
@pytest.mark.parametrize("dark", [False, True])
def test_colour_blind_colours_differ_from_each_other_and_from_the_page(dark, eyes):
    colours = palette_of(dark, colour_blind=True)
    for group in (colours.tokens, colours.series, (colours.accent, colours.selected)):
        pairs = combinations([*group, colours.surface], 2)
        assert [pair for pair in pairs if distance(*pair, eyes) < PLAINLY_DIFFERENT] == []


@EVERY_PALETTE
def test_there_is_a_colour_for_every_token_and_for_many_rows(dark, colour_blind):
    colours = palette_of(dark, colour_blind)
    assert len(set(colours.tokens)) == COLOURS
    assert len({colours.of_series(number) for number in range(36)}) == 36


def test_series_fade_towards_the_page_the_second_time_round():
    assert (LIGHT.of_series(0), LIGHT.of_series(12)) == ("#2f6fd0", "#97b7e7")
