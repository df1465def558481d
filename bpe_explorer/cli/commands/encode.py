"""The `encode` command prints the ids of a text."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from bpe_explorer.cli.common_arguments import (
    add_json_option,
    add_specials_option,
    add_step_option,
    add_tokenizer_arguments,
)
from bpe_explorer.cli.inputs import open_tokenizer, read_input
from bpe_explorer.cli.token_json import json_text, token_json
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template, Tokenizer

_TOKENS_PER_WRITE = 10_000  # so that the output for a long text is never all in one string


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
    ids = tokenizer.encode(text, step=step, specials=options.specials, template=options.template)
    if not options.json:
        _print_joined(_id_texts(ids), separator=" ")
        print()
        return
    # This is what `print_json` would print for {"ids": [...], "tokens": [...]}, without holding it all.
    template = tokenizer.template if options.template else NO_TEMPLATE
    portions = tokenizer.encode_in_portions(text, step, options.specials)
    print('{"ids": [', end="")
    _print_joined(_id_texts(ids), separator=", ")
    del ids  # the portions need the memory
    print('], "tokens": [', end="")
    _print_joined(_token_texts(tokenizer, portions, template), separator=", ")
    print("]}")


def _id_texts(ids: Ints) -> Iterator[list[str]]:
    """Yield the ids in decimal, some at a time."""
    for first in range(0, len(ids), _TOKENS_PER_WRITE):
        yield list(map(str, ids[first : first + _TOKENS_PER_WRITE].tolist()))


def _token_texts(
    tokenizer: Tokenizer, portions: Iterable[PlacedTokens], template: Template
) -> Iterator[list[str]]:
    """Yield the JSON of each token, some at a time. A template's tokens have no start and end in the text."""

    @cache
    def fields_of(token_id: int) -> str:
        return json_text(token_json(tokenizer.token(token_id))).removeprefix("{").removesuffix("}")

    yield [f"{{{fields_of(token)}}}" for token in template.before]
    for placed in portions:
        for first in range(0, len(placed), _TOKENS_PER_WRITE):
            some = slice(first, first + _TOKENS_PER_WRITE)
            columns = placed.ids[some].tolist(), placed.starts[some].tolist(), placed.ends[some].tolist()
            yield [
                f'{{{fields_of(token)}, "start": {start}, "end": {end}}}'
                for token, start, end in zip(*columns, strict=True)
            ]
    yield [f"{{{fields_of(token)}}}" for token in template.after]


def _print_joined(batches: Iterable[list[str]], separator: str) -> None:
    """Print the items of all the batches with the separator between them, and no line end."""
    before_batch = ""
    for items in batches:
        if items:
            print(before_batch + separator.join(items), end="")
            before_batch = separator
