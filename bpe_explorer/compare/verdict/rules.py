"""Says how two lists of rules differ: those of two normalisers, or of two pre-tokenizers."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import regex

from bpe_explorer.compare.verdict.difference import MOST_SUSPECTS, StageDifference, StageName
from bpe_explorer.compare.verdict.structure import structure_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.pipeline.character_map import MapLongest
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.rewriters import Replace
from bpe_explorer.core.pipeline.splitters import Splitter
from bpe_explorer.core.tokens.display import cut_short, visible

# These lengths are in characters.
_LONGEST_RULE = 200
_LONGEST_SHARED_START = 60  # Two rules that share more are quoted from just before they part.
_QUOTED_BEFORE_A_CHANGE = 12
_BETWEEN_LITERALS = regex.compile(r"\\[pP]\{\w+\}|\\[a-zA-Z]|\(\?[a-z<=!]*:?|[\\()\[\]{}|?*+^$]")


def rule_differences(
    name: StageName, first: tuple[Stage, ...], second: tuple[Stage, ...]
) -> list[StageDifference]:
    """Line the two lists up, and name the rules that are left over. Equal lists give no difference."""
    # Rules that do the same get the same number.
    structures = [structure_of(stage) for stage in first + second]
    numbers = [structures.index(structure) for structure in structures]
    of_first = numbers[: len(first)]
    of_second = numbers[len(first) :]
    if of_first == of_second:
        return []

    sentences = []
    if sorted(of_first) == sorted(of_second):
        sentences.append("Both have the same rules, but in another order.")
        sentences.append(f"In the first: {_described(first)}. In the second: {_described(second)}.")
    else:
        shared: list[Stage] = []
        matcher = SequenceMatcher(a=of_first, b=of_second, autojunk=False)
        for change, start, stop, other_start, other_stop in matcher.get_opcodes():
            if change == "equal":
                shared += first[start:stop]
            else:
                sentences.append(_how_they_differ(first[start:stop], second[other_start:other_stop]))
        if shared:
            sentences.append(f"Both have: {_described(shared)}.")
    suspects = [text for stage in first + second for text in _literals_in(stage)]
    return [StageDifference(name, " ".join(sentences), tuple(dict.fromkeys(suspects))[:MOST_SUSPECTS])]


def _how_they_differ(one: Sequence[Stage], other: Sequence[Stage]) -> str:
    """Describe the rules that stand in the same place of the two lists. One side may have none."""
    if not one:
        return f"Only the second has: {_described(other)}."
    if not other:
        return f"Only the first has: {_described(one)}."
    if len(one) == len(other) == 1 and (sentence := _small_difference(one[0], other[0])):
        return sentence
    return f"The first has: {_described(one)}. In its place, the second has: {_described(other)}."


def _small_difference(one: Stage, other: Stage) -> str:
    """Say how two rules differ that would look alike if they were quoted. Return "" for any others."""
    if isinstance(one, MapLongest) and isinstance(other, MapLongest) and one.table.blob == other.table.blob:
        return "The tables of characters are the same, but the user-defined tokens that they skip are not."
    if one.rule == other.rule:
        return f"This is in both, but its details differ: {_shown(one)}."
    # Two patterns are quoted without the words around them.
    texts = [_quoted_pattern(one), _quoted_pattern(other)]
    if not all(texts) or texts[0] == texts[1]:
        texts = [one.rule, other.rule]
    shared_length = _length_of_shared_start(*texts)
    if shared_length <= _LONGEST_SHARED_START:
        return ""
    start = shared_length - _QUOTED_BEFORE_A_CHANGE
    first, second = (_drawn(text[start:]) for text in texts)
    return f"Two long rules start alike. The first goes on: “…{first}”. The second goes on: “…{second}”."


def _length_of_shared_start(one: str, other: str) -> int:
    for index, (character, other_character) in enumerate(zip(one, other, strict=False)):
        if character != other_character:
            return index
    return min(len(one), len(other))


def _described(stages: Sequence[Stage]) -> str:
    return "; then ".join(_shown(stage) for stage in stages)


def _shown(stage: Stage) -> str:
    """Return its rule with unseen characters drawn. So are the spaces in a pattern, but not between words."""
    rule = stage.rule
    if pattern := _quoted_pattern(stage):
        before, _, after = rule.partition(f"“{pattern}”")
        return f"{before}“{_drawn(pattern)}”{_with_words_apart(after)}"
    return _with_words_apart(rule)


def _with_words_apart(rule: str) -> str:
    drawn = " ".join(visible(word, _LONGEST_RULE) for word in utf8.to_bytes(rule).split(b" "))
    return cut_short(drawn, _LONGEST_RULE)


def _drawn(text: str) -> str:
    return visible(utf8.to_bytes(text), _LONGEST_RULE)


def _quoted_pattern(stage: Stage) -> str:
    """Return the regular expression that the stage's rule quotes, or "" if it quotes none."""
    if isinstance(stage, Replace | Splitter) and isinstance(stage.finder, Pattern):
        return stage.finder.pattern if f"“{stage.finder.pattern}”" in stage.rule else ""
    return ""


def _literals_in(stage: Stage) -> list[bytes]:
    """Return the texts that a stage looks for. Of a pattern, that is what its operators leave."""
    if not isinstance(stage, Replace | Splitter):
        return []
    if isinstance(stage.finder, Literal):
        return [utf8.to_bytes(stage.finder.text)]
    if isinstance(stage.finder, Pattern):
        texts = []
        for alternative in source_of(stage.finder.pattern).split("|"):
            stretches = _BETWEEN_LITERALS.split(alternative)
            texts += ["".join(stretches), *stretches]
        return [utf8.to_bytes(text) for text in texts if text]
    return []
