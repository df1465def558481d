"""The `tokens` command lists a vocabulary, with the search and the filters of the Vocabulary tab."""

from argparse import ArgumentParser, Namespace

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.tokens.census import SCRIPTS, Census, Trait, census_of, with_corpus
from bpe_explorer.cli.common_arguments import add_tokenizer_arguments
from bpe_explorer.cli.inputs import open_tokenizer
from bpe_explorer.cli.progress import run_job, say
from bpe_explorer.cli.token_json import JsonObject, print_json, token_json
from bpe_explorer.compare.token_sheet import token_sheet
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints

_TRAITS = {trait.name.lower().replace("_", "-"): trait for trait in Trait}
_SCRIPTS = {script.lower(): script for script in [*SCRIPTS.split(), "Emoji"]}


def add_arguments(parser: ArgumentParser) -> None:
    add_tokenizer_arguments(parser)
    filters = f"{', '.join(_TRAITS)}, or a script such as cyrillic"
    parser.add_argument("--filter", metavar="NAME", help=f"list only these tokens: {filters}")
    parser.add_argument("--search", metavar="TEXT", default="", help="a text, an id, or a /pattern/")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run(options: Namespace) -> None:
    name = (options.filter or "").lower()
    if name and name not in _TRAITS | _SCRIPTS:
        raise UserError(f"There is no filter {name!r}. Choose one of {', '.join([*_TRAITS, *_SCRIPTS])}.")
    project = open_tokenizer(options.tokenizer, options.pattern)
    census = run_job(census_of(project.tokenizer, project.original.tokenizer if project.fork else None))
    if project.stats:
        corpus = run_job(replay_corpus(project.stats))
        census = run_job(with_corpus(census, corpus))
    trait = _TRAITS.get(name)
    if trait and trait not in census.traits:
        needed = "was saved with a fork on show" if trait is Trait.NEW else "has a corpus"
        raise UserError(f"The filter {name} needs a project that {needed}.")

    ids = run_job(census.find(options.search, trait, _SCRIPTS.get(name), order=None, descending=False))
    if options.json:
        print_json([_as_json(census, token) for token in ids.tolist()])
    elif options.csv:
        sheet = run_job(token_sheet(census, ids))
        print(run_job(sheet.as_printed_csv()), end="")
    else:
        _print_lines(census, ids)


def _print_lines(census: Census, ids: Ints) -> None:
    if not len(ids):
        say("No token matches that.")
    for row in run_job(token_sheet(census, ids)).rows:
        print("\t".join("" if cell is None else str(cell) for cell in row))


def _as_json(census: Census, token: int) -> JsonObject:
    return token_json(census.tokenizer.token(token)) | {
        "step": census.tokenizer.step_that_made(token) or None,
        "count": census.frequency_of(token),
        "notes": census.notes_on(token),
    }
