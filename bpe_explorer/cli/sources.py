"""The corpus, the tokenizers and the text that a command's arguments name."""

import sys
from argparse import Namespace
from pathlib import Path

from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, CorpusSource, open_file
from bpe_explorer.project.project import Project


def opened(path: Path, pattern: str | None) -> Project:
    from bpe_explorer.formats.source import PatternNeeded
    from bpe_explorer.project.files.opening import open_project

    try:
        project = run_job(open_project(path, pattern))
    except PatternNeeded as error:
        raise UserError(
            f"{error} Give --pattern: a regular expression, or one of {', '.join(ALTERNATIVES)}."
        ) from None
    say(project.tokenizer.details.notes)
    return project


def corpus_from(options: Namespace) -> Corpus:
    if options.corpora.count(STANDARD_INPUT) > 1:
        raise UserError("Standard input can be read only once.")
    if options.sample is not None and not 0 < options.sample < 1e12:
        raise UserError("--sample is a number of megabytes, above 0.")
    weights = dict(_weight(each, options.corpora) for each in options.weight)
    include = (*options.include, *(f"!{pattern}" for pattern in options.exclude))
    how = options.column, options.plain, options.encoding, include
    return Corpus(
        "",
        is_count_table=options.counts,
        keeps_line_ends=options.keep_line_ends,
        sample=options.sample and max(1, round(options.sample * 10**6)),
    ).with_sources([CorpusSource(path, weights.get(path.resolve(), 1), *how) for path in options.corpora])


def _weight(argument: str, corpora: list[Path]) -> tuple[Path, int]:
    name, _, weight = argument.rpartition("=")
    if not name or not weight.isascii() or not weight.isdigit() or len(weight) > 20:
        raise UserError(f"--weight takes a corpus and a whole number, as in hindi.txt=3, not {argument!r}.")
    if Path(name).resolve() not in {path.resolve() for path in corpora}:
        raise UserError(f"--weight names {name}, which is not one of the corpora given.")
    return Path(name).resolve(), int(weight)


def given_or_read(given: str | None, path: Path | None, what: str) -> bytes:
    if given is not None and path is not None:
        raise UserError(f"Give {what} or --file, not both.")
    if given not in (None, "-"):
        return utf8.to_bytes(given or "")
    if given is None and path is None and sys.stdin.isatty():
        raise UserError(f"Give {what}, or --file.")
    with open_file(path or STANDARD_INPUT) as stream:
        return stream.read()
