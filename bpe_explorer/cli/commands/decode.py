"""Prints the text that ids stand for."""

import sys
from argparse import Namespace

from bpe_explorer.cli.sources import given_or_read, opened
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokens.display import parse_ids


def run(options: Namespace) -> None:
    tokenizer = opened(options.tokenizer, options.pattern).tokenizer
    listed = given_or_read(" ".join(options.ids) or None, options.file, "ids")
    # Windows PowerShell redirects to UTF-16.
    text = (
        listed.decode("utf-16", "replace")
        if listed[:2] in (b"\xff\xfe", b"\xfe\xff")
        else utf8.to_text(listed)
    )
    sys.stdout.buffer.write(tokenizer.decode(parse_ids(text)))
