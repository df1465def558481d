"""Pasted tables of counts, and a typed corpus on its way to training and back."""

import random

import pytest

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.pasted_counts import WordRow, looks_like_counts, rows_in
from bpe_explorer.project.corpora.drafts import Draft, draft_of
from bpe_explorer.project.corpora.word_table import faults_in
from bpe_explorer.project.training import train_project


def table(*rows):
    return Draft(is_table=True, rows=tuple(WordRow(*row) for row in rows))


@pytest.mark.parametrize(
    "text",
    [
        "walk 11\nsalt 8",
        "walk,11\r\nsalt,8\r\n",
        "     11 walk\n      8 salt\n",
        "Word\tCount\nwalk\t11\n\nsalt\t8\n",
        "walk: 11\nsalt: 8",
        "walk 11, salt 8",
        "{'walk': 11, 'salt': 8}",
        "{walk: 11, salt: 8}",
        'Counter({"walk": 11,\n "salt": 8})',
        "defaultdict(<class 'int'>, {'walk': 11, 'salt': 8})",
        '("walk", 11), ("salt", 8)',
        "vocab = {’w a l k </w>’ : 11, ’s a l t </w>’ : 8}",
        "11 w a l k\n8 s a l t",
    ],
)
def test_a_table_is_read_as_people_have_it(text):
    assert looks_like_counts(text)
    assert rows_in(text) == [("walk", "11"), ("salt", "8")]


@pytest.mark.parametrize(
    "text",
    ["", "low lower lowest", "walk 11", "I am 11\nand she is 8", "1 2\n3 4", "print(x, 1)\nf(y, 2)\nz"],
)
def test_other_text_is_not_offered_as_a_table(text):
    assert not looks_like_counts(text)


def test_a_pasted_row_that_makes_no_sense_is_kept_and_named():
    rows = rows_in('walk eleven\nsalt 8\n"paint 6\nsalt 2\nsing 0\ntalk 3')
    assert [row.word for row in rows] == ["walk", "salt", '"paint', "salt", "sing", "talk"]
    assert faults_in([*rows, WordRow(), WordRow("a b", "1"), WordRow("c", "9" * 20)]) == {
        0: "Row 1 is left out: “eleven” is not a whole number above 0.",
        3: "Row 4 is left out: “salt” is in row 2 already.",
        4: "Row 5 is left out: “0” is not a whole number above 0.",
        6: "Row 7 is left out: it is empty.",
        7: "Row 8 is left out: “a b” holds a space, and a row takes one word.",
        8: "Row 9 is left out: its count does not fit in 64 bits.",
    }


def test_any_table_trains_on_exactly_its_good_rows_and_comes_back_as_it_was():
    rng = random.Random(0)
    words = ["total", "count", "word", "7", "12", "a,b", '"', 'a"b', "\\", "a;b", "a|b", "a:", " the", "é🍓"]
    for _ in range(60):
        rows = [
            (word, rng.choice(["1", "1", "2", "x", "1,000"])) for word in rng.sample(words, rng.randint(1, 4))
        ]
        expected = [(word, int(count.replace(",", ""))) for word, count in rows if count != "x"]
        draft = table(*rows)
        assert draft_of(draft.corpus) == draft
        if expected:
            project = finish(train_project(draft.corpus, Settings.of("classic", merges=0)))
            pieces = project.training.pieces
            found = zip([piece.decode() for piece in pieces.pieces], pieces.counts.tolist(), strict=True)
            assert (list(found), project.corpus.notes) == (expected, ())


def test_the_modes_convert_where_nothing_is_lost():
    assert table(("b", "2"), ("a", "1")).as_text() == Draft(text="b b\na")
    assert Draft(text="b b\na").as_table() == table(("b", "2"), ("a", "1"))
    assert Draft(text="b b a").fits_in_a_table and not Draft(text="b a b").fits_in_a_table
    with pytest.raises(UserError, match="too large to write out"):
        table(("a", "3,000,000,000")).as_text()
