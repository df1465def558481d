"""The `decode` command writes the bytes that some ids stand for."""

import codecs
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bpe_explorer.cli.common_arguments import add_tokenizer_arguments
from bpe_explorer.cli.inputs import open_tokenizer, read_input
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import parse_ids


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add(
        "ids",
        metavar="ID",
        nargs="*",
        help="the ids; without them or --file, they are read from standard input",
    )
    add("--file", metavar="F", type=Path, help="read the ids from this file; - is standard input")


def run(options: Namespace) -> None:
    tokenizer = open_tokenizer(options.tokenizer, options.pattern).tokenizer
    written_ids = read_input(" ".join(options.ids) or None, options.file, name="ids")
    sys.stdout.buffer.write(tokenizer.decode(parse_ids(_as_text(written_ids))))


def _as_text(data: bytes) -> str:
    # Windows PowerShell writes UTF-16 when it redirects the output of `encode` to a file.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return utf8.to_text(data)
