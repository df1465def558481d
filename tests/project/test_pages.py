"""The Corpus tab's pages, held to whole documents that the tests write themselves."""

import csv
import gzip
import io
import json
import random
import zipfile

import pytest
from effort import EXAMPLES
from references import family_json, read
from support import sample_text, set_stride, trained

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.corpus.browsing import seekable_file, streamed_file, stretches
from bpe_explorer.corpus.browsing.browser import START, CorpusBrowser
from bpe_explorer.corpus.browsing.line_finding import find_line
from bpe_explorer.corpus.browsing.present_files import present_files
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.documents import Text
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.project.corpora import page_context, searching
from bpe_explorer.project.corpora.pages import Screen, read_page
from bpe_explorer.project.corpora.searching import TextTarget, TokenTarget, search

EVERYTHING = 10**9
TINY_SCREEN = Screen(columns=40, rows=2)
LIBRARY = sample_text("library")[:5000]
LINES = [f"line {number} é€🦊 {'word ' * (number * 7 % 90)}".strip() for number in range(1, 301)]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Makes a short file reach the edges of blocks, of stretches and of the cache."""
    monkeypatch.setattr(seekable_file, "BLOCK_BYTES", 512)
    monkeypatch.setattr(seekable_file, "EDGE_REACH", 32)
    monkeypatch.setattr(seekable_file, "SMALLEST_FILE", 1000)
    monkeypatch.setattr(stretches, "STRETCH_BYTES", 60)
    monkeypatch.setattr(streamed_file, "STRETCH_BYTES", 60)
    monkeypatch.setattr(stretches, "CACHE_BYTES", 100_000)
    monkeypatch.setattr(searching, "BATCH_BYTES", 2000)
    monkeypatch.setattr(page_context, "CONTEXT_SIZES", (200, 800, 3000))
    set_stride(monkeypatch, 4096)


def as_read(corpus):
    reader = CorpusReader(corpus)
    finish(reader.list_files())
    for part in reader.parts():
        if isinstance(part, Text):
            list(part.chunks)
    return reader.as_read()


def browser_of(corpus):
    return CorpusBrowser(corpus, finish(present_files(corpus)).readable)


def browse(path, data, encoding=None, **options):
    path.write_bytes(data)
    return browser_of(as_read(Corpus("test", (CorpusSource(path, encoding=encoding),), **options)))


def documents_in(found):
    documents = []
    for stretch in found:
        if stretch.opens_document:
            documents.append(b"")
        documents[-1] += stretch.text
    return documents


def text_from(browser, place, size):
    return b"".join(stretch.text for stretch in finish(browser.read_on(place, size + 200)))[place.offset :]


def json_lines(rows):
    return "".join(json.dumps({"id": 1, "text": row}) + "\r\n" for row in rows).encode()


def csv_of(rows):
    file = io.StringIO()
    csv.writer(file).writerows([["text", "id"], *([row, 1] for row in rows)])
    return file.getvalue().encode()


def zip_of(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


ONE_LINE = TEXT.replace("\n", "").replace(" ", "")
RUSSIAN = "Свежая рыба в порту.\n" * 200
JAPANESE = "港の新鮮な魚。表示\n" * 200
ROWS = [*LINES[:100], TEXT[:3000], *LINES[100:]]
FILES = {
    "crlf.txt": (b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(), None, [TEXT], True),
    "one_line.txt": (ONE_LINE.encode(), None, [ONE_LINE], True),
    "utf16.txt": (ONE_LINE.encode("utf-16"), None, [ONE_LINE], True),
    "utf16be.txt": (("\ufeff" + TEXT.replace("\n", "\r")).encode("utf-16-be"), None, [TEXT], True),
    "cp1251.txt": (RUSSIAN.encode("cp1251"), "cp1251", [RUSSIAN], True),
    "cp932.txt": (JAPANESE.encode("cp932"), "cp932", [JAPANESE], False),
    "packed.txt.gz": (gzip.compress(TEXT.encode()), None, [TEXT], False),
    "rows.jsonl": (json_lines(ROWS), None, ROWS, True),
    "rows.jsonl.gz": (gzip.compress(json_lines(ROWS)), None, ROWS, False),
    "rows.csv": (csv_of(ROWS), None, ROWS, False),
    "rows.json": (json.dumps(ROWS).encode(), None, ROWS, False),
    "texts.zip": (zip_of({"b.txt": TEXT, "a.txt": "first"}), None, ["first", TEXT], False),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_from_any_place_and_in_both_directions(tmp_path, name):
    data, encoding, documents, seeks = FILES[name]
    browser = browse(tmp_path / name, data, encoding)
    backward = finish(browser.read_back(browser.end, EVERYTHING))
    assert documents_in(backward) == [document.encode() for document in documents]
    assert browser.is_read_by_seeking(0) == seeks
    assert all(stretch.text.decode() for stretch in backward)  # No character is split.

    size = sum(len(stretch.text) for stretch in backward)
    for fraction in (0.9, 0.2, 0.5, 0):
        place = finish(browser.place_at(fraction))
        before = finish(browser.read_back(place, EVERYTHING))
        assert before + finish(browser.read_on(place, EVERYTHING)) == backward
        assert sum(len(stretch.text) for stretch in before) / size == pytest.approx(fraction, abs=0.1)


def test_line_ends_are_kept_if_training_kept_them_and_a_sample_ends_where_training_stopped(tmp_path):
    data = TEXT.replace("\n", "\r\n").encode()
    browser = browse(tmp_path / "a.txt", data, keeps_line_ends=True)
    assert documents_in(finish(browser.read_on(START, EVERYTHING))) == [data]
    browser = browse(tmp_path / "a.txt", TEXT.encode(), sample=5000)
    assert documents_in(finish(browser.read_on(START, EVERYTHING))) == [TEXT.encode()[: browser.corpus.size]]


@pytest.mark.parametrize("name", ["crlf.txt", "utf16be.txt", "packed.txt.gz", "texts.zip"])
def test_a_line_is_found_by_its_number(tmp_path, name):
    browser = browse(tmp_path / name, FILES[name][0])
    wanted = "b.txt" if name == "texts.zip" else name
    for number in (250, 1, 2, 77, 300, 999):
        place, is_exact = finish(find_line(browser, wanted, number, by_row=True))
        assert is_exact == (number <= 300)
        if is_exact:
            assert text_from(browser, place, 600).startswith(LINES[number - 1].encode() + b"\n")
            (stretch,) = finish(browser.read_on(place, 1))
            assert finish(browser.lines_before(place)) + stretch.line_at(place.offset) == number
    with pytest.raises(UserError, match="no text in a file named “other”"):
        finish(find_line(browser, "other", 1, by_row=True))


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.jsonl.gz", "rows.csv", "rows.json"])
def test_a_row_is_found_by_its_number(tmp_path, name):
    browser = browse(tmp_path / name, FILES[name][0])
    for number in (250, 1, 101, 102, 301):
        place, is_exact = finish(find_line(browser, name, number, by_row=True))
        assert is_exact
        assert documents_in(finish(browser.read_on(place, 5000)))[0] == ROWS[number - 1].encode()


def test_the_files_that_are_left_are_read_and_the_others_are_named(tmp_path):
    folder = tmp_path / "texts"
    folder.mkdir()
    for name in "abcd":
        (folder / f"{name}.gz").write_bytes(gzip.compress(f"text of {name}".encode()))
    corpus = as_read(Corpus.of_files([folder]))
    (folder / "a.gz").unlink()
    (folder / "c.gz").write_bytes(gzip.compress(b"cut short")[:-9])
    (folder / "new.txt").write_text("never trained on")
    files = finish(present_files(corpus))
    assert (files.gone, files.changed) == ((folder / "a.gz",), (folder / "c.gz",))
    browser = browser_of(corpus)
    assert documents_in(finish(browser.read_back(browser.end, EVERYTHING))) == [b"text of b", b"text of d"]
    assert list(browser.faults.values()) == ["texts/c.gz is a compressed file that is damaged or cut short."]
    folder.rename(tmp_path / "moved")
    assert finish(present_files(corpus)).gone == (folder,)


TOKENIZERS = {
    "gpt4o": lambda: trained(LIBRARY + "1234567" * 9, merges=200, specials=("<|end|>",)).tokenizer,
    "thousands": lambda: trained(LIBRARY + "1234567" * 9, pattern="thousands", merges=200).tokenizer,
    "classic": lambda: trained(LIBRARY, "classic", merges=200, normalisers=("NFKC", "Lowercase")).tokenizer,
    "raw": lambda: trained(LIBRARY + "abc" * 99, "raw", merges=200).tokenizer,
    "own pattern": lambda: trained(LIBRARY, pattern=r"(?s).{1,7}", merges=200).tokenizer,
    "boundless": lambda: trained(LIBRARY + " of the" * 99, model="boundless", merges=200).tokenizer,
    "wordpiece": lambda: trained(LIBRARY, model="wordpiece", merges=200).tokenizer,
    "llama2": lambda: read(family_json("llama2")),
    "t5": lambda: read(family_json("t5")),
    "bert": lambda: read(family_json("bert")),
}
AWKWARD = ["1234567" * 90, "abc" * 200, " of the" * 80, " " * 300, "\n" * 9, "<|end|>", "ﬁ e\u0301 中🦊 "]


def random_document(rng, parts):
    text = ""
    for _ in range(parts):
        start = rng.randrange(len(LIBRARY))
        text += LIBRARY[start : start + rng.randrange(500)] + rng.choice(AWKWARD)
    return text


def tokens_of(trace, step, shift, low, high):
    """The tokens that lie inside these bytes, each as its id and its place."""
    ids, starts, ends = trace.spans_at(step)
    tokens = zip(ids.tolist(), (starts + shift).tolist(), (ends + shift).tolist(), strict=True)
    return [(token, start, end) for token, start, end in tokens if low <= start and end <= high]


@pytest.mark.parametrize("name", TOKENIZERS)
def test_a_page_has_the_tokens_of_the_whole_documents_wherever_it_starts(tmp_path, name):
    rng = random.Random(name)
    tokenizer = TOKENIZERS[name]()
    step = rng.randint(tokenizer.last_step * 3 // 4, tokenizer.last_step)
    documents = [random_document(rng, parts) for parts in (1, 12, 1, 1, 3)] + ["of", " the", " of"]
    whole_traces = [finish(tokenizer.trace(text.encode(), specials=True, step=step)) for text in documents]
    browser = browse(tmp_path / "rows.jsonl", json_lines(documents))
    origins = {}  # For each stretch, this has its document's number and its offset there.
    number = -1
    for stretch in finish(browser.read_on(START, EVERYTHING)):
        if stretch.opens_document:
            number += 1
            offset = 0
        origins[stretch.place] = (number, offset)
        offset += len(stretch.text)

    exact_pages = 0
    for fraction in [0, 1, *(rng.random() for _ in range(EXAMPLES))]:
        page = finish(read_page(browser, finish(browser.place_at(fraction)), TINY_SCREEN, tokenizer, step))
        if not page.tokens.is_exact:
            continue
        exact_pages += 1
        for start, end in page.layout.documents:
            number, offset = origins[page.layout.place_at(start)]
            expected = tokens_of(whole_traces[number], step, start - offset, start, end)
            found = tokens_of(page.tokens.on_page, step, 0, start, end)
            # An empty token at the very edge may belong to the document next to this one.
            assert [token for token in found if token[2] > token[1] or token in expected] == expected
    assert exact_pages > EXAMPLES / (3 if name == "own pattern" else 1)


def test_a_page_says_so_if_it_lies_in_one_enormous_piece():
    project = trained("abc" * 5000, "raw", merges=6)
    browser = browser_of(project.corpus)
    page = finish(read_page(browser, finish(browser.place_at(0.5)), TINY_SCREEN, project.tokenizer, 6))
    assert not page.tokens.is_exact


def every_match(browser, target, backward):
    """The offsets of the matches in a corpus of one document, as one search after another finds them."""
    offsets = {}
    size = 0
    for stretch in finish(browser.read_on(START, EVERYTHING)):
        offsets[stretch.place] = size
        size += len(stretch.text)
    found = []
    place = browser.end if backward else START
    while (match := finish(search(browser, target, place, backward))) and not match.has_wrapped:
        found.append(offsets[match.start._replace(offset=0)] + match.start.offset)
        place = match.start if backward else match.start._replace(offset=match.start.offset + 1)
    return sorted(found)


@pytest.mark.parametrize("backward", [False, True])
def test_a_search_finds_what_a_look_at_the_whole_text_finds(backward):
    text = LIBRARY.replace("\n", " ").encode()
    project = trained(text, merges=60)
    tokenizer = project.tokenizer
    browser = browser_of(project.corpus)
    starts = [start for start in range(len(text)) if text[start:].lower().startswith(b"of the")]
    assert every_match(browser, TextTarget("OF the"), backward) == starts != []
    assert (
        finish(search(browser, TextTarget("nowhere at all"), finish(browser.place_at(0.5)), backward)) is None
    )

    ids, token_starts, _ = finish(tokenizer.trace(text)).spans_at(40)
    fired = token_starts[ids == tokenizer.id_made_at(40)].tolist()
    assert len(fired) == project.training.counts[39]
    assert every_match(browser, TokenTarget(tokenizer, 40), backward) == fired
    pair = tuple(tokenizer.merges[39].tolist())
    assert every_match(browser, TokenTarget(tokenizer, 39, pair), backward) == fired
