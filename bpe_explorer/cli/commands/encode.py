"""The `encode` command prints the ids of a text."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bpe_explorer.cli.common_arguments import (
    add_json_option,
    add_specials_option,
    add_step_option,
    add_tokenizer_arguments,
)
from bpe_explorer.cli.inputs import open_tokenizer, read_input
from bpe_explorer.cli.progress import run_job
from bpe_explorer.cli.token_json import JsonObject, placed_tokens_json, print_json, token_json
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer

_IDS_PER_WRITE = 100_000  # so that the ids of a long text are never all in one string


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add(
        "text",
        metavar="TEXT",
        nargs="?",
        help="the text; without it or --file, it is read from standard input",
    )
    add("--file", metavar="F", type=Path, help="encode this file's exact bytes; - is standard input")
    add("--template", action="store_true", help="add the tokens that the tokenizer puts around a text")
    add_specials_option(parser)
    add_step_option(parser)
    add_json_option(parser)


def run(options: Namespace) -> None:
    tokenizer = open_tokenizer(options.tokenizer, options.pattern).tokenizer
    step = tokenizer.checked_step(options.step)
    text = read_input(options.text, options.file, name="TEXT")
    if options.json:
        trace = run_job(tokenizer.trace(text, options.specials, step))
        tokens = placed_tokens_json(tokenizer, trace, step)
        if options.template:
            tokens = _with_template(tokenizer, tokens)
        print_json({"ids": [token["id"] for token in tokens], "tokens": tokens})
    else:
        _print_ids(tokenizer.encode(text, step=step, specials=options.specials, template=options.template))


def _with_template(tokenizer: Tokenizer, tokens: list[JsonObject]) -> list[JsonObject]:
    """Add the tokens that go around a text, such as [CLS] and [SEP]. They have no start and end in it."""
    before = [token_json(tokenizer.token(token)) for token in tokenizer.template.before]
    after = [token_json(tokenizer.token(token)) for token in tokenizer.template.after]
    return before + tokens + after


def _print_ids(ids: Ints) -> None:
    """Print the ids on one line, with spaces between them."""
    separator = ""
    for first in range(0, len(ids), _IDS_PER_WRITE):
        some_ids = ids[first : first + _IDS_PER_WRITE].tolist()
        print(separator + " ".join(map(str, some_ids)), end="")
        separator = " "
    print()
