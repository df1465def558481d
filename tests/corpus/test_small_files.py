"""Small files are cut in batches. They must count as they do when each is cut by itself."""

import gzip
import random

import pytest
from effort import THOROUGH
from support import set_stride

from bpe_explorer.core.base.job import finish
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.corpus import counting, short_documents
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.hints import hint_on

# A file may end in half a character, half a special token or half a CRLF, and the next begin with the rest.
FRAGMENTS = [
    *(
        text.encode()
        for text in ["low", " lot", "A", "e", "\u0301", "ﬁ", "İ", "ΑΣ", "中", "12345", "#", "'s"]
    ),
    *[b" ", b"  ", b"\t", b"\r", b"\n", b"<s>", b"<", b"s>", b"\xe4\xb8", b"\xad"],
]
SPECIALS = ("<s>",)
PRE_TOKENIZERS = {
    "plain": PreTokenizer("gpt4o"),
    "specials": PreTokenizer("thousands", specials=SPECIALS),
    "normalised": PreTokenizer("gpt2", specials=SPECIALS, normalisers=("NFKC", "Lowercase")),
    "classic": PreTokenizer("whitespace", drops_whitespace=True, specials=SPECIALS),
    "wordpiece": PreTokenizer("gpt4", drops_whitespace=True, cuts_after_hash=True),
    "uncut": PreTokenizer("none", specials=SPECIALS),
    "custom": PreTokenizer(r"^.|\p{L}*|.$", specials=SPECIALS),
    "superbpe": PreTokenizer("phrases", specials=SPECIALS, normalisers=("NFC",), word_pattern="gpt4o"),
}


@pytest.fixture(scope="module", params=range(10 if THOROUGH else 1))
def corpus(request, tmp_path_factory):
    """Three folders, in which short texts lie among long ones, tables and files that are skipped."""
    rng = random.Random(request.param)
    sources = []
    for weight in (1, 3, 3):
        folder = tmp_path_factory.mktemp("texts")
        for number in range(16):
            data = b"".join(rng.choices(FRAGMENTS, k=rng.choice([0, 1, 3, 8, 8, 40])))
            (folder / f"{number:02}.txt").write_bytes(data)
        (folder / "05.jsonl").write_text('{"text": "a row"}\n{"text": "and the next"}\n')
        (folder / "10.txt.gz").write_bytes(gzip.compress(b"packed words"))
        (folder / "15.rtf").write_bytes(b"{\\rtf1 skipped}")
        sources.append(CorpusSource(folder, weight, encoding="utf-8"))
    return Corpus("").with_sources(sources)


def in_batches_and_singly(count, monkeypatch):
    set_stride(monkeypatch, 64)
    monkeypatch.setattr(short_documents, "_LONGEST_SHORT_TEXT", 40)
    in_batches = finish(count())
    monkeypatch.setattr(counting, "with_short_documents_gathered", lambda parts: parts)
    return in_batches, finish(count())


def listed(counts):
    words = listed(counts.words) if counts.words else None
    return list(counts.pieces), counts.counts.tolist(), words


def texts_in(order):
    """Return each text's weight and the numbers of its pieces."""
    texts = [[]]
    for numbers, weight in order:
        for number in numbers.tolist():
            if number < 0:
                texts.append([])
            else:
                texts[-1].append((number, weight))
    return [text for text in texts if text]


@pytest.mark.parametrize("pre_tokenizer", PRE_TOKENIZERS.values(), ids=PRE_TOKENIZERS)
def test_batches_give_the_same_pieces_and_notes(corpus, pre_tokenizer, monkeypatch):
    (read, counts), (expected_read, expected) = in_batches_and_singly(
        lambda: counting.count_pieces(corpus, pre_tokenizer), monkeypatch
    )
    assert listed(counts) == listed(expected)
    assert vars(read) == vars(expected_read)
    assert read.notes and read.skipped


@pytest.mark.parametrize("name", ["plain", "normalised", "custom"])
def test_batches_give_the_same_order_for_boundless_bpe(corpus, name, monkeypatch):
    (_, counts), (_, expected) = in_batches_and_singly(
        lambda: counting.count_pieces(corpus, PRE_TOKENIZERS[name], in_order=True), monkeypatch
    )
    assert listed(counts) == listed(expected)
    assert texts_in(counts.order) == texts_in(expected.order)


def test_batches_keep_the_languages_apart(corpus, monkeypatch):
    (_, counts), (_, expected) = in_batches_and_singly(
        lambda: counting.count_each_source(corpus, PRE_TOKENIZERS["specials"]), monkeypatch
    )
    assert list(map(listed, counts)) == list(map(listed, expected))


def test_a_batch_ends_at_a_long_text_and_at_another_weight():
    long = [b"a" * 10_000] * 3
    texts = [(1, [b"a", b"b"]), (1, [b"c"]), (2, [b"d"]), (2, long), (2, [b"e"])]
    parts = short_documents.with_short_documents_gathered(
        Text("", weight, iter(chunks)) for weight, chunks in texts
    )
    found = [(part.weight, part.texts if isinstance(part, Rows) else b"".join(part.chunks)) for part in parts]
    assert found == [(1, [b"ab", b"c"]), (2, [b"d"]), (2, b"a" * 30_000), (2, [b"e"])]


@pytest.mark.parametrize(("other_rows", "has_hint"), [(0, True), (1, True), (2, False)])
def test_over_nine_rows_in_ten_must_look_like_counts(other_rows, has_hint):
    head = b"word count\n" + b"no count here\n" * other_rows + b"low 5\n" * (20 - other_rows)
    assert (hint_on(head, is_read_as_table=False) is not None) == has_hint
