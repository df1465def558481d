"""The matcher must find what `regex` finds, for every pattern that it accepts."""

import random

import numpy as np
import pytest
import regex
from effort import THOROUGH
from support import PUBLISHED_PATTERNS, pieces_of, set_stride

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline import cutters, simple_patterns, streaming
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.pipeline.simple_patterns import simple_pattern
from bpe_explorer.core.reference import plain_bpe

words = str.split

# Among these are the odd cases of s, k and i, spaces that engines disagree on, and a stray byte.
CHARACTERS = (
    "aabsSkKiI'  \n\r\t01_-.]{ſ\u212aİıßéǅ\u0301\u200d\x1c\x85\xa0\u180e\u2028٣²中🦊\U00011db0\0\udcff"
)
SETS = [
    *"aabsK' .é中#-",
    *words(r"\s \S \w \W \d \D \n \. \] \x61 \u4e2d \U0001f98a \pL \PN \p{L} \p{Lu} \P{Ll} \p{Script=Han}"),
    *words(r"[ab] [^a] [^b] [^\s\p{L}] [\s\S] [^\W\d] [a-z] [\r\n] [^\r\n\p{N}] [\]a-] [\p{Lu}\p{M}]"),
]
LETTERS = [*"sSki'a", "[sdk]", "[Ia]"]
REPEATS = [
    *[""] * 6,
    *words("+ + ? * ++ ?+ *+ +? ?? *? {2} {1,3} {2,} {0,2}+ {0} {1}+ {1,3}? {2,}?"),
]
SYNTAX_SOUP = [
    *"ab1,:^$|?*+()[]{}-\\. ",
    *words(r"(?: (?i: (?i) (?= (?<! (?> (?# [^ [:alpha:] \p \b \1 \K {1} {,2} {e<=1} \N{SPACE} && \pa \x6"),
]


def random_pattern(rng, sets=SETS, depth=0):
    alternatives = []
    for _ in range(rng.randint(1, 3)):
        items = [random_item(rng, sets, depth) for _ in range(rng.randint(0, 2))]
        if rng.random() < 0.85:  # Most must take something, as an empty match is left to `regex`.
            items.insert(rng.randint(0, len(items)), rng.choice(sets) + rng.choice(["", "+"]))
        alternatives.append("".join(items))
    return "|".join(alternatives)


def random_item(rng, sets, depth):
    if depth == 2 or rng.random() < 0.6:
        return rng.choice(sets) + rng.choice(REPEATS)
    opening = rng.choice(["(", "(?:", "(?i:", "(?>", "(?=", "(?!", "(?<=", "(?<!", "^", "$", r"\b"])
    if opening in ("^", "$", r"\b"):
        return opening
    if opening.startswith("(?<"):
        return f"{opening}{rng.choice(sets)})"
    inside = random_pattern(rng, LETTERS if opening == "(?i:" else sets, depth + 1)
    repeat = "" if opening in ("(?=", "(?!") else rng.choice(REPEATS)
    return f"{opening}{inside}){repeat}"


def random_text(rng, characters=CHARACTERS):
    few = rng.sample(characters, rng.randint(1, 8))  # so that there are runs
    return "".join(rng.choices(few, k=rng.randint(0, 12)))


def assert_same_matches(source, text, first=0):
    expected = [edge for match in regex.finditer(source, text, pos=first) for edge in match.span()]
    found = np.concatenate(list(simple_pattern(source).match_edges(text, first)))
    assert found.tolist() == expected, (source, text, first)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    """After a pause, `regex` finds an empty match a second time. That makes no second cut."""
    monkeypatch.setattr(streaming, "BATCH_SECONDS", 1000)


@pytest.fixture
def handovers(monkeypatch):
    """The places at which `regex` was asked to go on."""
    places = []

    def match_edges(pattern, text, first):
        places.append(first)
        return streaming.match_edges(pattern, text, first)

    monkeypatch.setattr(simple_patterns, "match_edges", match_edges)
    return places


def check_random_patterns(rng, count):
    checked = 0
    for _ in range(count):
        source = random_pattern(rng)
        if simple_pattern(source):
            for _ in range(8):
                text = random_text(rng)
                assert_same_matches(source, text, first=min(len(text), rng.choice([0, 0, 1, 3])))
                checked += 1
    return checked


def check_random_syntax(rng, count):
    checked = 0
    for _ in range(count):
        source = "".join(rng.choices(SYNTAX_SOUP, k=rng.randint(1, 6)))
        try:
            regex.compile(source)
        except (regex.error, ValueError):
            continue
        if simple_pattern(source):
            assert_same_matches(source, source + random_text(rng, "ab1,:^[]{}-\\. p&"))
            checked += 1
    return checked


@pytest.mark.parametrize("stride", [5, 1000])
def test_random_patterns_match_as_in_regex(stride, monkeypatch, handovers):
    set_stride(monkeypatch, stride)
    checked = check_random_patterns(random.Random(stride), 2000 if THOROUGH else 100)
    assert 0 < len(handovers) < checked / 2


def test_odd_syntax_is_left_to_regex_or_read_as_it_reads_it():
    assert check_random_syntax(random.Random(1), 30_000 if THOROUGH else 1000) > 50


@pytest.mark.parametrize("source", PUBLISHED_PATTERNS.values(), ids=PUBLISHED_PATTERNS)
def test_published_patterns_never_need_regex(source, handovers):
    rng = random.Random(source)
    assert_same_matches(source, "".join(random_text(rng) for _ in range(200)))
    assert handovers == []


@pytest.mark.parametrize(
    "source",
    words(
        r"(?>a|ab)c|. (?:a|ab)++c|. (?:a|ab)+c|. a.*?c a{2,3}? (?:ab)+?c|(?:ab)??a (?:a|ab){2} (?:.b){1,2}"
        r" ^.|c \d{1,3}(?=(?:\d{3})*+(?!\d)) (?>[ab]+)+"
    ),
)
def test_atomic_groups_and_repeats_of_every_kind_never_need_regex(source, handovers):
    for first in (0, 1):
        assert_same_matches(source, "abc ababc aaaac\nababab 1234567 aabc", first)
    assert handovers == []


@pytest.mark.parametrize(
    "source",
    [
        *words(r"(?i)a (?i:é) (?i:[^a]) (a)\1 (?<=ab)c a\Kb \X [[:alpha:]] a{e<=1}"),
        *words(r"(a?)+ (|a|abc){1,2} (?>a*){2} (?=a)+ (ab){1}+ (ab){600} ((ab){30}){30}"),
        "a" * 400,
        "|".join(chr(0x4E00 + number) for number in range(64)),
    ],
)
def test_what_the_matcher_lacks_is_not_simple(source):
    assert simple_pattern(source) is None


@pytest.mark.parametrize("source", [r"(?i:a)?\P{Ll}", r"(?i:'s|'t)|\P{Ll}+", r"(?i:a)|[^b]", "[^a]|[^b]"])
def test_the_faults_of_some_versions_of_regex_are_kept(source):
    assert_same_matches(source, "1K bB'Sa ǅ")


def test_training_and_encoding_cut_a_long_text_as_regex_does(monkeypatch, handovers):
    monkeypatch.setattr(simple_patterns, "COMPILED", True)
    monkeypatch.setattr(simple_patterns, "_SHORTEST_TEXT", 0)
    monkeypatch.setattr(cutters, "REACH", 100)
    monkeypatch.setattr(cutters, "_REACHES_PER_WINDOW", 3)
    set_stride(monkeypatch, 70)
    rng = random.Random(1)
    source = r"'(?i:s|k)| ?\p{L}+|(?<!\d)\d{1,2}|\s+(?!\S)"
    data = utf8.to_bytes("".join(random_text(rng) for _ in range(300)))
    chunks = [data[start : start + 97] for start in range(0, len(data), 97)]
    expected = [utf8.to_bytes(piece) for piece in plain_bpe.cut(utf8.to_text(data), source)]
    assert pieces_of(PreTokenizer(source), chunks) == expected
    pieces = finish(PreTokenizer(source).pipeline.prepare_each(Packed.of([data]), specials=False))
    assert list(Packed.cut_from(pieces.data, pieces.ordinary.starts, pieces.ordinary.ends)) == expected
    assert handovers == []


def test_a_group_that_repeats_too_often_for_the_stack_is_left_to_regex(handovers):
    assert_same_matches("(?:ab|c)+", "ab" * 100_000)
    assert handovers == [0]


@pytest.mark.parametrize("source", [r"\w*" * 12 + r"\d", "(a|aa)+$", "(?>(a|aa)+?$)", "(a|aa){1,90}$"])
def test_a_simple_pattern_that_runs_away_is_stopped(source, monkeypatch):
    monkeypatch.setattr(streaming, "PATTERN_SECONDS", 0.05)
    with pytest.raises(UserError, match="ran away"):
        list(simple_pattern(source).match_edges("a" * 5000 + "!"))
