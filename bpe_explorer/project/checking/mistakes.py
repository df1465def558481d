"""This file lists the mistakes that people usually make in a BPE trainer, each as a way to train."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from bpe_explorer.analysis.checking.pair_ledger import RIGHT_COUNTING, Counting
from bpe_explorer.core.settings import PRESETS, Settings
from bpe_explorer.core.tokens.units import Units


class MistakeKind(StrEnum):
    """A kind of mistake. The commands' JSON and the library give these values, in this order."""

    TIES = "ties"
    UNWEIGHTED = "unweighted"
    OVERLAPS = "overlaps"
    STALE_COUNTS = "stale-counts"
    NO_PRE_TOKENIZER = "no-pre-tokenizer"
    MARKER = "marker"
    SPECIALS = "specials"


class Mistake(NamedTuple):
    """One way to make a kind of mistake. Some kinds have several."""

    cause: MistakeKind
    name: str  # It fits in a sentence such as "Your list is what you get if …".
    advice: str
    settings: Settings  # They say how the corpus is cut and spelled.
    counting: Counting = RIGHT_COUNTING
    units: Units | None = None  # They take the place of the settings' own.


class RareMistake(NamedTuple):
    """A mistake of no listed kind. Only the message names it, and only if no cause gives the list."""

    name: str
    advice: str
    counting: Counting


RARE_MISTAKES = (
    RareMistake(
        "a pair is counted only once in a word that holds it several times",
        "Count it at every place: “singing” holds “i” + “n” twice.",
        Counting(counts_repeats=False),
    ),
    RareMistake(
        "a merge replaces its pair only at the first place in each word",
        "Go on to the end of the word: “i” + “n” is replaced twice in “singing”.",
        Counting(replaces_repeats=False),
    ),
)


def usual_mistakes(settings: Settings, is_count_table: bool, list_has_markers: bool) -> list[Mistake]:
    """Return the mistakes that could be made under these settings, other than another tie rule."""
    mistakes = _mistakes_in_counting(settings) + _stale_counts(settings)
    if settings.pattern != "none" and not is_count_table:
        mistakes.append(_without_pre_tokenizer(settings))
    mistakes += _mistakes_with_markers(settings, list_has_markers)
    if settings.specials:
        name = "special tokens are learned like any other text"
        advice = "Cut them out of the corpus before you count."
        mistakes.append(Mistake(MistakeKind.SPECIALS, name, advice, replace(settings, specials=())))
    return mistakes


def _mistakes_in_counting(settings: Settings) -> list[Mistake]:
    return [
        Mistake(
            MistakeKind.UNWEIGHTED,
            "each distinct word is counted only once",
            "Count a word's pairs as often as the corpus has the word.",
            settings,
            Counting(weighs_words=False),
        ),
        Mistake(
            MistakeKind.OVERLAPS,
            "pairs that overlap are not all counted",
            "Count every two neighbours: “aaa” holds “a” + “a” twice.",
            settings,
            Counting(counts_overlaps=False),
        ),
    ]


def _stale_counts(settings: Settings) -> list[Mistake]:
    """Return the ways to keep old counts. A trainer may or may not notice that a pair has vanished."""
    only_once = Counting(counts_new_pairs=False, lowers_counts=False)
    never_lowered = Counting(lowers_counts=False)
    not_again = "the pairs are not counted again after a merge"
    old_counts = "the pairs that a merge breaks keep their old counts"
    ways = [
        (not_again, only_once),
        (not_again, replace(only_once, drops_vanished_pairs=False)),
        (old_counts, never_lowered),
        (old_counts, replace(never_lowered, drops_vanished_pairs=False)),
        ("the new pairs that a merge makes are never counted", Counting(counts_new_pairs=False)),
    ]
    advice = "Count again at every step, as a merge makes new pairs and breaks old ones."
    return [Mistake(MistakeKind.STALE_COUNTS, name, advice, settings, counting) for name, counting in ways]


def _without_pre_tokenizer(settings: Settings) -> Mistake:
    # A text that is not cut into words keeps its spaces, and has no ends of words to mark.
    preset = "raw" if settings.units.marks_word_ends else settings.preset
    return Mistake(
        MistakeKind.NO_PRE_TOKENIZER,
        "the text is not cut into words first",
        "Cut it first, and count only the pairs inside each word.",
        replace(settings, preset=preset, pattern="none"),
    )


def _mistakes_with_markers(settings: Settings, list_has_markers: bool) -> list[Mistake]:
    """Return the other ways to mark the end of a word. A marker is only blamed if the list shows it."""
    separate = replace(settings, preset="classic")
    joined = replace(settings, preset="subword-nmt")
    if not settings.units.marks_word_ends:
        if not list_has_markers:
            return []
        name = "each word ends in the marker </w>"
        advice = f"The preset {settings.preset} has no marker. Leave it out, or check with the preset "
        return [
            Mistake(MistakeKind.MARKER, name, f"{advice}{each.preset}.", _with_own_pattern(each))
            for each in (separate, joined)
        ]

    if settings.units is Units.SEPARATE_MARKER:
        advice = "End each word with </w> as a symbol of its own: l o w </w>."
        other = Mistake(
            MistakeKind.MARKER, "</w> is joined to each word's last letter from the start", advice, joined
        )
    else:
        advice = "Join </w> to each word's last letter from the start: l o w</w>."
        other = Mistake(MistakeKind.MARKER, "</w> is a symbol of its own", advice, separate)
    without = Mistake(
        MistakeKind.MARKER, "the words have no end marker", advice, settings, units=Units.CHARACTERS
    )
    return [other] if list_has_markers else [without]


def _with_own_pattern(settings: Settings) -> Settings:
    return replace(settings, pattern=PRESETS[settings.preset].pattern)
