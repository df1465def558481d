"""The `lengths` command counts the tokens in each document of a data set."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bpe_explorer.cli.common_arguments import add_specials_option, add_tokenizer_arguments
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import JsonObject, print_json
from bpe_explorer.compare.lengths.encoding import EncodingChoices
from bpe_explorer.compare.lengths.jobs import count_lengths
from bpe_explorer.compare.lengths.result import DocumentLengths, DocumentOrder, check_context
from bpe_explorer.compare.pricing import read_context
from bpe_explorer.core.base.job import finish
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus, CorpusSource
from bpe_explorer.corpus.data_set import column_of

_ROWS_LISTED = 5  # of each ranking
_ROWS_PER_WRITE = 10_000  # so that the table of a large data set is never all in memory


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a table, a folder or an archive; - is standard input")
    add(
        "--column",
        metavar="NAME",
        action="append",
        default=[],
        help="the field with the text or the conversation; repeat it to count several fields as one row",
    )
    add(
        "--context",
        metavar="N",
        default="",
        help="count the documents of more than N tokens, as 8192 or 128k",
    )
    add("--encoding", metavar="NAME", help="the files' encoding, such as cp1252, in place of the guess")
    add("--plain", action="store_true", help="read tables as they are, so that each file is one document")
    add("--template", action="store_true", help="count the tokens that the tokenizer puts around a text")
    add_specials_option(parser)
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print JSON")
    forms.add_argument("--csv", action="store_true", help="print CSV, with a line for each document")


def run(options: Namespace) -> None:
    context = read_context(options.context)
    check_context(context)
    source = CorpusSource(
        options.file, column=column_of(options.column), is_plain=options.plain, encoding=options.encoding
    )
    tokenizer = open_tokenizer(options.tokenizer, options.pattern).tokenizer
    choices = EncodingChoices(tokenizer, options.specials, options.template)
    try:
        lengths = run_job(count_lengths(choices, Corpus("").with_sources([source])))
    except ChoiceNeeded as error:
        if "--column" in error.option:
            error.option += ", or repeat --column to count several as one row"
        raise
    say(*lengths.notes)
    if options.json:
        _print_as_json(lengths, context)
    elif options.csv:
        if context is not None:
            say(lengths.summary(context))
        _print_as_csv(lengths)
    else:
        _print_report(lengths, context)


def _print_as_json(lengths: DocumentLengths, context: int | None) -> None:
    answer: JsonObject = {
        "tokens": lengths.tokens.tolist(),
        "lines": lengths.lines.tolist(),
        "over": None if context is None else lengths.over(context),
        "percentiles": lengths.percentiles,
    }
    for order in DocumentOrder:
        listed = lengths.ranked(order)[:_ROWS_LISTED].tolist()
        answer[order.name.lower()] = lengths.sheet(listed).as_json()
    print_json(answer)


def _print_as_csv(lengths: DocumentLengths) -> None:
    for first in range(0, len(lengths), _ROWS_PER_WRITE):
        indexes = range(first, min(first + _ROWS_PER_WRITE, len(lengths)))
        text = finish(lengths.sheet(indexes).as_printed_csv())
        if first > 0:
            _, _, text = text.partition("\n")  # The headings have been written.
        sys.stdout.write(text)


def _print_report(lengths: DocumentLengths, context: int | None) -> None:
    print(lengths.summary(context))
    print("\nPercentile  Tokens")
    for percent, length in lengths.percentiles.items():
        print(f"{percent:>10}  {length:>6,}")
    for ranking in DocumentOrder:
        ranked = lengths.ranked(ranking)
        if len(ranked):
            listed = ranked[:_ROWS_LISTED].tolist()
            print(f"\n{ranking} ({len(listed)} of {len(ranked):,})")
            print(finish(lengths.sheet(listed).as_text()), end="")
