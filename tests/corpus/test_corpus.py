import bz2
import codecs
import gzip
import lzma
import random
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample_text

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import finish
from bpe_explorer.core.pre_tokenizer import PreTokenizer
from bpe_explorer.corpus import text_reader
from bpe_explorer.corpus.corpus import Corpus, count_pieces

TEXT = sample_text("languages")


def counted(corpus, pattern="gpt2", **options):
    corpus, result = finish(count_pieces(corpus, PreTokenizer(pattern, **options)))
    return corpus, list(zip(result.pieces, result.counts.tolist(), strict=True))


def file_of(folder, data, name="corpus.txt", **options):
    (folder / name).write_bytes(data)
    return Corpus.of_files([folder / name], **options)


@cache
def clean():
    return counted(Corpus("clean", text=TEXT.encode()))[1]


SAVED_AS = {
    "bom": codecs.BOM_UTF8 + TEXT.encode(),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be-bom": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf-16-le": TEXT.encode("utf-16-le"),
    "utf-16-be": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_counts_like_the_clean_one(way, tmp_path):
    assert counted(file_of(tmp_path, SAVED_AS[way]))[1] == clean()


@given(text=st.text("ab é鮭\r\n'", min_size=1, max_size=40), chunk=st.integers(1, 7))
def test_the_size_of_a_read_changes_nothing(text, chunk):
    expected = counted(Corpus("lf", text=text.replace("\r\n", "\n").replace("\r", "\n").encode()))[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_reader, "STRIDE", chunk)
        patch.setattr(text_reader, "_HEAD", chunk)
        assert counted(Corpus("chunked", text=text.encode()))[1] == expected


def test_no_piece_spans_two_files(tmp_path):
    paths = [file_of(tmp_path, b"ab", name).paths[0] for name in ("one", "two")]
    assert counted(Corpus.of_files(paths), "none")[1] == [(b"ab", 2)]


def test_stray_bytes_are_kept_counted_and_placed(tmp_path):
    corpus, pieces = counted(file_of(tmp_path, b"one\ntwo\ncaf\xe9 \xff"))
    assert (b"\xe9", 1) in pieces
    assert "2 bytes that are not UTF-8, the first on line 3" in corpus.notes[0]


def test_one_nul_does_not_make_a_file_binary(tmp_path):
    assert (b"\0", 1) in counted(file_of(tmp_path, b"some\0text"))[1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (codecs.BOM_UTF8, "is empty"),
        (b"%PDF-1.7\n", "is a PDF"),
        (b"\x89PNG\r\n", "is a PNG image"),
        (random.Random(0).randbytes(5000), "is a binary file"),
        (bytes(5000), "is a binary file"),
        (SAVED_AS["gzip"][:-200], "is a compressed file that is damaged or cut short"),
        (SAVED_AS["utf-16"][:-1], "is not valid UTF-16"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_with_its_cause(data, cause, tmp_path):
    with pytest.raises(UserError, match=f"corpus.txt {cause}"):
        counted(file_of(tmp_path, data))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(UserError, match=r"gone\.txt does not exist"):
        counted(Corpus.of_files([tmp_path / "gone.txt"]))
    with pytest.raises(UserError, match="is a folder"):
        counted(Corpus.of_files([tmp_path]))


def test_whitespace_alone_has_no_words():
    with pytest.raises(UserError, match="no words"):
        counted(Corpus("blank", text=b" \n "), "whitespace", drops_whitespace=True)


def test_count_table_sums_repeats_and_keeps_each_word_whole(tmp_path):
    table = codecs.BOM_UTF8 + b"it's 3\r\n\r\n the\t5\r\n007   1\r\nnone 0\r\nit's 4\r\na<s>b 2"
    pieces = counted(file_of(tmp_path, table, is_count_table=True), specials=("<s>",))[1]
    assert pieces == [(b"it's", 7), (b" the", 5), (b"007", 1), (b"a", 2), (b"b", 2)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"a 1\nb\n", "line 2: expected a word and then its count, but found 'b'"),
        (b"a -1\n", "line 1: expected a word"),
        (b"a 99999999999999999999\n", "line 1: the count does not fit"),
        (b"abc 9000000000000000000\n", "add up to more than fits"),
    ],
)
def test_a_bad_count_table_names_the_line(table, cause):
    with pytest.raises(UserError, match=cause):
        counted(Corpus("table", text=table, is_count_table=True))
