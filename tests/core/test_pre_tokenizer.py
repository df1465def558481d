import itertools
import random

import pytest
from effort import THOROUGH
from hypothesis import given
from hypothesis import strategies as st
from support import FRAGMENTS, PUBLISHED_PATTERNS, any_bytes, pieces_of

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.kernels.scanner import SCANNERS
from bpe_explorer.core.pipeline import cutters, streaming
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, source_of
from bpe_explorer.core.pipeline.pieces import ORDINARY
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.settings import Settings

CUSTOM = [r"\w+", r"(?<=a)\s+|^.|.$", r"(?=[A-Z])", r"(?s)a.*?\n", r"\p{L}*"]


def cut(pattern, text, **options):
    return [piece.decode() for piece in pieces_of(PreTokenizer(pattern, **options), [text.encode()])]


def by_regex(pattern, data):
    source = PUBLISHED_PATTERNS.get(pattern) or source_of(pattern)
    return [utf8.to_bytes(piece) for piece in plain_bpe.cut(utf8.to_text(data), source)]


@pytest.mark.parametrize(("pattern", "count"), [("gpt2", 4), ("gpt4", 3), ("gpt4o", 1)])
def test_vowel_signs_stay_in_the_word_only_with_gpt4o(pattern, count):
    assert len(cut(pattern, "पानी")) == count


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("gpt2", "I|'|LL| pay| 12345| "), ("gpt4", "I|'LL| pay| |123|45| "), ("gpt4o", "I'LL| pay| |123|45| ")],
)
def test_contractions_and_digits(pattern, expected):
    assert "|".join(cut(pattern, "I'LL pay 12345 ")) == expected


@pytest.mark.parametrize("pattern", PUBLISHED_PATTERNS)
@pytest.mark.parametrize(
    ("character", "blank"), [("\x1c", False), ("\x85", True), ("\xa0", True), ("\u200b", False)]
)
def test_whitespace_is_unicodes_not_pythons(pattern, character, blank):
    assert cut(pattern, f"!{character}!") == (["!", character, "!"] if blank else [f"!{character}!"])


@pytest.mark.parametrize("pattern", [*SCANNERS, "none", *CUSTOM])
@given(data=any_bytes)
def test_pieces_equal_those_of_regex(pattern, data):
    assert pieces_of(PreTokenizer(pattern), [data]) == by_regex(pattern, data)


@pytest.mark.parametrize("pattern", SCANNERS)
def test_scanner_equals_regex_on_every_short_string_of_classes(pattern):
    scanned = PreTokenizer(pattern)
    for characters in itertools.product("Al中\u03011 \t\n'/", repeat=4 if THOROUGH else 3):
        data = "".join(characters).encode()
        assert pieces_of(scanned, [data]) == by_regex(pattern, data)


@pytest.mark.parametrize("pattern", SCANNERS)
def test_texts_long_enough_to_be_cut_64_bytes_at_a_time_are_cut_as_regex_does(pattern, monkeypatch):
    monkeypatch.setattr(streaming, "STRIDE", 150)
    rng = random.Random(7)
    for _ in range(1500 if THOROUGH else 60):
        # A few kinds at a time make long runs, and let rare neighbours meet.
        kinds = ["a", " ", *rng.sample([*FRAGMENTS, "\udcff", "\udce2\udc80", " " * 40], rng.randint(1, 7))]
        data = utf8.to_bytes("".join(rng.choices(kinds, [rng.random() ** 2 for _ in kinds], k=200)))
        expected = by_regex(pattern, data)
        assert pieces_of(PreTokenizer(pattern), [data]) == expected
        assert [
            data[offset:][start:end]
            for offset, _, starts, ends in streaming.scan_in_strides(pattern, data)
            for start, end in zip(starts, ends, strict=True)
        ] == expected


@pytest.mark.parametrize("pattern", PUBLISHED_PATTERNS)
def test_scanner_equals_regex_on_every_code_point(pattern):
    codes = (code for code in range(0, 0x110000, 1 if THOROUGH else 97) if not 0xD800 <= code < 0xE000)
    data = "".join(
        f"a{chr(code)}A!{chr(code)}" for code in codes if code < 0x33000 or code % 50 == 0
    ).encode()
    assert pieces_of(PreTokenizer(pattern), [data]) == by_regex(pattern, data)


@pytest.mark.parametrize("pattern", [*SCANNERS, "none", CUSTOM[1]])
@given(
    data=any_bytes,
    edges=st.lists(st.integers(0, 80), max_size=12),
    drops=st.booleans(),
    specials=st.sampled_from([(), ("</w>", "</w>a", "'l")]),
)
def test_where_chunks_end_changes_nothing(pattern, data, edges, drops, specials):
    pre_tokenizer = PreTokenizer(pattern, drops, specials)
    chunks = [data[start:end] for start, end in itertools.pairwise([0, *sorted(edges), None])]
    assert pieces_of(pre_tokenizer, chunks) == pieces_of(pre_tokenizer, [data])


@pytest.mark.parametrize("pattern", SCANNERS)
@pytest.mark.parametrize(
    "text", ["x y 中AAA'llя z", "x y z\n  \u2028\n b", "a b c 中AAAя", "a b c'ſ!\n\n/x 12٣4"]
)
def test_a_chunk_may_end_at_any_byte(pattern, text):
    data = text.encode()
    for at in range(len(data)):
        assert pieces_of(PreTokenizer(pattern), [data[:at], data[at:]]) == by_regex(pattern, data)


@pytest.mark.parametrize("pattern", CUSTOM)
@given(data=any_bytes)
def test_pausing_a_custom_pattern_changes_nothing(pattern, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "BATCH_SECONDS", -1)
        assert pieces_of(PreTokenizer(pattern), [data]) == by_regex(pattern, data)


# These overlap each other, the fragments, whitespace and "#"; and a normaliser would change two of them.
SPECIAL_TOKENS = ("</w>", "</w>a", "'l", "<S>", " #", "e\u0301")
AWKWARD_BYTES = [
    *(fragment.encode() for fragment in (*FRAGMENTS, *SPECIAL_TOKENS)),
    # A normaliser joins these to their neighbours, or turns them into a space, a "#" or a special token.
    *(text.encode() for text in ("e", "\u0323", "\u1100", "\u1161", "\u11a8", "İ", "ﬁ", "¨", "＃", "＇L")),
    *(b"##", b"\xff", b"\xe4", b"\xe2\x80", b"\xa8", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
]
# It skips some text, has empty matches, and looks behind, ahead, and at both ends of the text.
AWKWARD_PATTERN = r"\A.|(?<=a)\s|\p{L}{1,3}(?!\d)|(?=\d)|.\Z"


def cut_for_training(pre_tokenizer, chunks):
    """Each piece, with the special token that it is, or ORDINARY."""
    found = []
    for stretch in pre_tokenizer.cut(chunks):
        if stretch is not None:
            for start, end in zip(stretch.starts, stretch.ends, strict=True):
                found.append((stretch.data[start:end], stretch.special))
    return found


def cut_for_encoding(pre_tokenizer, data):
    pieces = finish(pre_tokenizer.pipeline.prepare(data, specials=True))
    spans = zip(pieces.starts, pieces.ends, pieces.tokens.tolist(), strict=True)
    return [(pieces.data[start:end], token) for start, end, token in spans]


def awkward_bytes(rng):
    # A few kinds at a time make runs, and let rare neighbours meet.
    kinds = [b"a", b" ", b"#", *rng.sample(AWKWARD_BYTES, rng.randint(1, 12))]
    return b"".join(rng.choices(kinds, k=rng.randint(0, 40)))


def in_random_chunks(data, rng):
    """From one chunk to about one for each byte. Some are empty, and some end inside a character."""
    edges = rng.choices(range(len(data) + 1), k=rng.choice([0, 1, 5, 2 * len(data)]))
    return [data[start:end] for start, end in itertools.pairwise([0, *sorted(edges), len(data)])]


@pytest.mark.parametrize("pattern", [*ALTERNATIVES, pytest.param(AWKWARD_PATTERN, id="custom")])
def test_training_and_encoding_cut_alike(pattern, monkeypatch):
    # So that a custom pattern needs several windows even for a short text.
    monkeypatch.setattr(cutters, "REACH", 6)
    monkeypatch.setattr(cutters, "_REACHES_PER_WINDOW", 1)
    rng = random.Random(pattern)
    tokens_met = set()
    for drops_whitespace, specials, normalisers, cuts_after_hash in itertools.product(
        [False, True],
        [(), SPECIAL_TOKENS],
        [(), ("NFC",), ("Lowercase",), ("NFKC", "Lowercase")],
        [False, True],
    ):
        pre_tokenizer = PreTokenizer(pattern, drops_whitespace, specials, normalisers, cuts_after_hash)
        for _ in range(10 if THOROUGH else 3):
            data = awkward_bytes(rng)
            chunks = in_random_chunks(data, rng)
            expected = cut_for_encoding(pre_tokenizer, data)
            assert cut_for_training(pre_tokenizer, chunks) == expected, (pre_tokenizer, chunks)
            tokens_met.update(token for _, token in expected)
    assert tokens_met > {ORDINARY}


def test_text_that_a_pattern_skips_is_kept():
    assert cut("[a-z]+", "12ab, cd!") == ["12", "ab", ", ", "cd", "!"]


def test_marker_presets_drop_whitespace_whatever_the_pattern():
    assert cut("gpt2", "\u3000 it's  ok\n", drops_whitespace=True) == ["it", "'s", "ok"]


def test_a_named_pattern_given_in_full_gets_its_scanner():
    assert [Settings.of(pattern=source).pattern for source in PUBLISHED_PATTERNS.values()] == list(
        PUBLISHED_PATTERNS
    )


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a", "missing \\)"), ("", "empty"), ("(?r)a", "backwards"), ("(?:a{9999}){9999}", "repeats multiply")],
)
def test_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(UserError, match=cause):
        PreTokenizer(pattern)


def test_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(streaming, "PATTERN_SECONDS", 0.05)
    with pytest.raises(UserError, match="ran away"):
        cut("(a|aa)+$", "a" * 80 + "!")
