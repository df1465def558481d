"""The `diff` command says whether two tokenizers give the same ids, or finds a text that differs."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from bpe_explorer.cli.common_arguments import REPEATABLE, add_json_option
from bpe_explorer.cli.inputs import open_without_notes
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import JsonObject, print_json
from bpe_explorer.compare.held_out import read_texts
from bpe_explorer.compare.verdict.judging import Verdict, judge
from bpe_explorer.compare.verdict.wording import headline_of, tokens_and_ids
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.corpus.corpus import Corpus, CorpusSource

_DIFFERENT_STATUS = 1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="TOKENIZER", type=Path, help="a project, a tokenizer's file, or a model's folder")
    add("second", metavar="TOKENIZER", type=Path, help="the one to compare it with")
    add("--file", metavar="F", type=Path, help="also search this file for a text that differs", **REPEATABLE)
    add("--column", metavar="NAME", help="the column with the text, if the files are tables")
    add("--encoding", metavar="NAME", help="the files' encoding, if it is not to be guessed")
    add("--pattern", metavar="NAME|REGEX", help="how text is cut, for files that do not say")
    add_json_option(parser)


def run(options: Namespace) -> int:
    first = _open(options.first, options.pattern, "First")
    second = _open(options.second, options.pattern, "Second")
    sources = [CorpusSource(path, column=options.column, encoding=options.encoding) for path in options.file]
    verdict = run_job(judge(first, second, [_documents_in(source) for source in sources]))
    if options.json:
        print_json(_verdict_json(verdict))
    else:
        _print_verdict(verdict, first, second)
    return _DIFFERENT_STATUS if verdict.witness else 0


def _open(path: Path, pattern: str | None, which: str) -> Tokenizer:
    tokenizer = open_without_notes(path, pattern).tokenizer
    for note in tokenizer.details.notes:
        say(f"{which}: {note}")
    return tokenizer


def _documents_in(source: CorpusSource) -> Packed:
    documents, reader = run_job(read_texts(Corpus("", keeps_line_ends=True).with_sources([source])))
    say(*reader.as_read().notes)
    return documents


def _verdict_json(verdict: Verdict) -> JsonObject:
    return {
        "verdict": verdict.outcome.value,
        "witness": asdict(verdict.witness) if verdict.witness else None,
        "differences": [{"stage": each.stage.value, "message": each.message} for each in verdict.differences],
    }


def _print_verdict(verdict: Verdict, first: Tokenizer, second: Tokenizer) -> None:
    print(headline_of(verdict))
    if verdict.witness:
        print(f"  first   {tokens_and_ids(first, verdict.witness.first)}")
        print(f"  second  {tokens_and_ids(second, verdict.witness.second)}")
    if verdict.differences:
        print()
    for difference in verdict.differences:
        print(f"{difference.stage.in_words.capitalize()}: {difference.message}")
