import pytest
from support import sample_text

from bpe_explorer.core.base.charset import detect_encoding
from bpe_explorer.formats.file_text import as_utf8


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_whole_file_becomes_utf8_without_a_mark(encoding):
    text = sample_text("languages")
    assert as_utf8(text.encode(encoding)) == text.encode()


def test_utf8_is_kept_where_its_start_suggests_a_code_page():
    # By its start alone, the form feed would make this a code page.
    data = ("page one\f\n" + "plain text\n" * 30_000 + "café\n").encode()
    assert as_utf8(data) == data


@pytest.mark.parametrize("data", [b"", b"plain", bytes(range(256)), b"%PDF-1.7\n\xe2\xe3"], ids=range(4))
def test_ascii_and_what_is_not_text_stay_as_they_are(data):
    assert as_utf8(data) == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("most_bytes", range(1098, 1108))
def test_a_cut_inside_a_character_misleads_nothing(most_bytes, encoding):
    data = ("plain text\n" * 100 + "🦊 and more\n" * 9).encode(encoding)
    assert detect_encoding(data, most_bytes).encoding == encoding
