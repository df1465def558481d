"""Each limit, passed in a process that has little memory and little time."""

import bz2
import gzip
import subprocess
import sys

import pytest

from bpe_explorer.core.kernels.scanner import COMPILED

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(not COMPILED, reason="the time allowed is for the compiled kernels")
CAP = 1200 << 20
MEGABYTE = 1 << 20


def sparse(path, head, size):
    with path.open("wb") as stream:
        stream.write(head)
        stream.truncate(size)


def layered(data, layers):
    return layered(gzip.compress(data), layers - 1) if layers else data


CASES = {
    "vocabulary": ("a.txt", b"text", ["--vocab-size", "2000001"], "must be from 1 to 2,000,000"),
    "weight": ("a.txt", b"text", ["--weight", "a.txt=1000001"], "from 0 to 1,000,000"),
    "a gigabyte uncut": ("a.txt", 1 << 30, ["--preset", "bytes"], "to train on whole"),
    "one piece": ("a.gz", lambda: gzip.compress(b"ACGT" * MEGABYTE) * 60, [], "add --sample"),
    "expansion": ("a.bz2", lambda: bz2.compress(b"a b\n" * MEGABYTE) * 2500, [], "over 500 times its size"),
    "layers": ("a.gz", layered(b"text", 5), [], "more than 4 layers"),
    "line": ("a.jsonl.gz", lambda: gzip.compress(b"a" * MEGABYTE) * 110, [], "a line of over 100 MB"),
    "value": (
        "a.json.gz",
        lambda: gzip.compress(b'["') + gzip.compress(b"a" * MEGABYTE) * 120,
        [],
        "one value of over",
    ),
    "nesting": ("a.json", b"[" * MEGABYTE, [], "too deep"),
    "nesting in a line": ("a.jsonl", b'{"a":' * MEGABYTE, [], "too deep"),
    "pattern's time": ("a.txt", b"a" * 80 + b"!", ["--pattern", r"(?s)(.|..)+\d"], "ran away"),
    "pattern's repeats": ("a.txt", b"a", ["--pattern", "(a{9999}){9999}"], "more than 1,000,000"),
}


def refusal(folder, *arguments, program=("-m", "bpe_explorer")):
    result = subprocess.run(
        [sys.executable, *program, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize("limit", CASES)
def test_a_corpus_past_a_limit_is_refused(limit, tmp_path):
    name, data, options, message = CASES[limit]
    if isinstance(data, int):
        sparse(tmp_path / name, b"text " * 20_000, data)
    else:
        (tmp_path / name).write_bytes(data() if callable(data) else data)
    assert message in refusal(tmp_path, "train", name, "-o", "out.bpex", *options)
    assert not (tmp_path / "out.bpex").exists()


def test_a_tokenizer_file_past_the_limit_is_refused(tmp_path):
    sparse(tmp_path / "tokenizer.json", b'{"added_tokens": [', 4 << 30)
    assert "256 MiB" in refusal(tmp_path, "encode", "tokenizer.json", "a")


def test_a_text_past_the_editors_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("QT_LOGGING_RULES", "*=false")
    script = """
import os, sys
from PySide6.QtWidgets import QApplication
from bpe_explorer.ui.widgets.true_text_edit import TrueTextEdit

application, editor = QApplication([]), TrueTextEdit()
editor.refused.connect(lambda why: print(why, file=sys.stderr, flush=True))
editor.insert("word " * 20_000_000)
os._exit(0 if editor.true_text() else 2)
"""
    assert "2,000,000" in refusal(tmp_path, program=("-c", script))
