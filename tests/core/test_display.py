import pytest
from support import five_words

from bpe_explorer.analysis.tokens.search import find_merges, find_words
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import parse_ids, visible


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b" the\t\r\n", "·the⇥␍↵"),
        ("🦊".encode()[:2], r"\xf0\x9f"),
        ("a\u200db\xa0\0".encode(), "a⟨ZWJ⟩b⟨NBSP⟩⟨U+0000⟩"),
        ("\u202e".encode(), "⟨U+202E⟩"),
        ("\u0301".encode(), "◌\u0301"),
        ("e\u0301".encode(), "e\u0301"),
        ("l·l".encode(), "l⟨U+00B7⟩l"),
        ("Ġ▁<b>".encode(), "Ġ▁<b>"),
    ],
)
def test_every_byte_can_be_seen(data, shown):
    assert visible(data) == shown


def test_long_text_ends_in_an_ellipsis():
    assert (visible(("鮭" * 9).encode(), 3), visible(b"abc", 3)) == ("鮭鮭鮭…", "abc")


def test_ids_are_read_as_people_paste_them():
    assert list(parse_ids("123456 " * 40_000)) == [123456] * 40_000
    assert list(parse_ids("[1, 22,333]\n 4")) == [1, 22, 333, 4]
    with pytest.raises(UserError, match="'2x' is not a token id"):
        list(parse_ids("1 2x"))


@pytest.mark.parametrize(
    ("query", "steps"),
    [
        ("in", [1, 2, 6]),
        ("ing", [2, 6]),
        ("</w>", [4, 6]),
        ("#3", [3]),
        ("al + k", [5]),
        ("id 13", [2]),
        ("13", [2]),
        ("5", [5]),
    ],
)
def test_merges_are_found_by_text_id_or_step(query, steps):
    assert find_merges(five_words().tokenizer, query).tolist() == steps


def test_words_are_found_most_frequent_first_and_never_across_two():
    counted = five_words().training.pieces
    assert [counted.pieces[index] for index in find_words(counted, "al")] == [b"walk", b"salt", b"talking"]
    assert not len(find_words(counted, "ks"))
