"""The command line's grammar."""

import argparse
import difflib
from pathlib import Path
from typing import Any, NoReturn

from bpe_explorer import __version__

PROGRAM = "bpe-explorer"
COMMANDS = {
    "train": "learn a tokenizer from text files",
    "merges": "list a tokenizer's merges",
    "encode": "print the ids of a text",
    "decode": "write the bytes that ids stand for",
    "explain": "say why a text splits where it does",
    "convert": "write a tokenizer for another library",
    "compare": "set tokenizers side by side: splits, measures, sizes, cost and chat",
}
_OUTPUT = "a .bpex, .json, .tiktoken, .codes or .csv file, or a folder for AutoTokenizer"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def names_a_command(arguments: list[str]) -> bool:
    return bool(arguments) and arguments[0] in COMMANDS


def window_parser() -> Parser:
    listed = "".join(f"\n  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        PROGRAM,
        usage=f"{PROGRAM} [FILE ...]\n       {PROGRAM} COMMAND ...",
        description="Train a byte-pair encoding, step through its merges, and see why a word split.",
        epilog=f"commands (each has its own --help):{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        type=_file,
        help="open the window with corpora, a project or a tokenizer",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    return parser


def command_parser(command: str) -> Parser:
    parser = Parser(
        f"{PROGRAM} {command}", description=COMMANDS[command].capitalize() + ".", allow_abbrev=False
    )
    add = parser.add_argument
    if command in ("train", "compare"):
        (_add_training_arguments if command == "train" else _add_comparing_arguments)(parser)
        return parser
    add(
        "tokenizer", metavar="TOKENIZER", type=Path, help="a project, a tokenizer's file, or a model's folder"
    )
    add("--pattern", metavar="NAME|REGEX", help="how text is cut, for files that do not say")
    if command == "encode":
        add("text", metavar="TEXT", nargs="?", help="the text; without it or --file, standard input")
        add("--file", metavar="F", type=Path, help="encode this file's exact bytes; - is standard input")
        add("--template", action="store_true", help="add the tokens that the tokenizer puts around a text")
    elif command == "decode":
        add("ids", metavar="ID", nargs="*", help="the ids; without them or --file, standard input")
        add("--file", metavar="F", type=Path, help="read the ids from this file; - is standard input")
    elif command == "explain":
        add("text", metavar="TEXT")
        add("--instead", metavar="'a|b'", help="say why the text, or a word of it, does not split like this")
        add(
            "--svg", metavar="FILE", type=Path, help="also draw its merges in this file; - is standard output"
        )
    elif command == "convert":
        from bpe_explorer.project.files.saving import FORMAT_NAMES

        add("output", metavar="OUT", type=Path, help=_OUTPUT)
        add("--format", metavar="NAME", help=f"in place of OUT's suffix: {', '.join(FORMAT_NAMES)}")
    if command in ("encode", "explain"):
        add("--specials", action="store_true", help="recognise special tokens in the text")
    if command in ("encode", "explain", "convert"):
        add("--step", metavar="K", type=int, help="use only the first K merges")
    if command not in ("decode", "convert"):
        add("--json", action="store_true", help="print JSON")
    return parser


def _add_training_arguments(parser: Parser) -> None:
    from bpe_explorer.core.pipeline.patterns import ALTERNATIVES
    from bpe_explorer.core.settings import (
        DEFAULT_MODEL,
        DEFAULT_PRESET,
        DEFAULT_VOCABULARY_SIZE,
        PRESETS,
        Settings,
        Ties,
    )
    from bpe_explorer.model_table.table import MODEL_KINDS

    add = parser.add_argument
    add(
        "corpora",
        metavar="CORPUS",
        nargs="+",
        type=Path,
        help="files, folders or archives; - is standard input",
    )
    add("-o", "--output", metavar="OUT", type=Path, required=True, help=_OUTPUT)
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "--vocab-size",
        metavar="N",
        type=int,
        help=f"tokens in all, with the alphabet and special tokens (default {DEFAULT_VOCABULARY_SIZE})",
    )
    goal.add_argument("--merges", metavar="N", type=int, help="how many merges to learn")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="NAME", help=f"{', '.join(PRESETS)} (default {DEFAULT_PRESET})")
    start.add_argument(
        "--extend", metavar="TOKENIZER", type=Path, help="add merges to this tokenizer, and keep all its ids"
    )
    add(
        "--model",
        metavar="NAME",
        help=f"{', '.join(kind.name for kind in MODEL_KINDS)} (default {DEFAULT_MODEL})",
    )
    add("--pattern", metavar="NAME|REGEX", help=f"how to cut the text: {', '.join(ALTERNATIVES)}, or a regex")
    add(
        "--min-count",
        metavar="N",
        type=int,
        default=Settings.min_count,
        help="merge no pair rarer than this (default %(default)s)",
    )
    add("--ties", metavar="RULE", help=f"which of equally frequent pairs wins: {', '.join(Ties)}")
    add(
        "--special",
        metavar="TOKEN",
        action="append",
        default=[],
        help="reserve a special token; may be repeated",
    )
    add("--normalize", choices=("nfc", "nfkc"), type=str.lower, help="put all text in this Unicode form")
    add("--lowercase", action="store_true", help="put all text in lower case")
    reading = parser.add_argument_group("reading the corpus")
    add = reading.add_argument
    add("--counts", action="store_true", help="CORPUS is a table of words and their counts")
    table = reading.add_mutually_exclusive_group()
    table.add_argument(
        "--column", metavar="NAME", help="the field of JSONL, JSON, CSV, TSV or Parquet with the text"
    )
    table.add_argument("--plain", action="store_true", help="read tables as they are, like any text")
    add("--encoding", metavar="NAME", help="such as cp1252 or shift_jis, in place of the guess")
    add("--keep-line-ends", action="store_true", help="do not read CRLF and CR as LF")
    for name, metavar, purpose in (
        ("--include", "GLOB", "of folders and archives, read only these files"),
        ("--exclude", "GLOB", "leave these files out"),
        ("--weight", "CORPUS=N", "count this corpus N times"),
    ):
        add(name, metavar=metavar, action="append", default=[], help=f"{purpose}; may be repeated")
    add("--sample", metavar="MB", type=float, help="read only about so much, from the start of each file")


def _add_comparing_arguments(parser: Parser) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument
    add(
        "tokenizers",
        metavar="TOKENIZER",
        nargs="+",
        type=Path,
        help="projects, tokenizers' files, or folders",
    )
    add("--pattern", metavar="NAME|REGEX", help="how text is cut, for the files that do not say")
    add("--specials", action="store_true", help="recognise special tokens in the text")
    form = parser.add_mutually_exclusive_group()
    for name, title in (("json", "JSON"), ("csv", "CSV"), ("markdown", "a Markdown table")):
        form.add_argument(f"--{name}", dest="form", action="store_const", const=name, help=f"print {title}")

    add = parser.add_argument_group("what to compare").add_argument
    add("--file", metavar="F", type=Path, **many, help="measure on this held-out file; may be repeated")
    add("--languages", action="store_true", help="measure on the bundled parallel text, in twelve languages")
    add("--text", metavar="TEXT", help="show each one's split of this text")
    add("--sizes", action="store_true", help="one tokenizer at each vocabulary size, on the files")
    add("--vocabularies", action="store_true", help="the tokens that two share, and those only in each")
    add("--chat", metavar="F", type=Path, help="count a conversation, in JSON, through each chat template")

    add = parser.add_argument_group("more rows; each may be repeated").add_argument
    add("--step", metavar="K", type=int, **many, help="each tokenizer with only its first K merges")
    add(
        "--dropout",
        metavar="P",
        type=float,
        **many,
        help="each BPE tokenizer, dropping merges by this chance",
    )
    add("--dynamic", metavar="M", type=int, **many, help="each tokenizer, with M more merges from the text")
    add(
        "--patches",
        metavar="N|space|entropy",
        **many,
        help="byte patches: of a size, at spaces, or by entropy",
    )

    add = parser.add_argument_group("options").add_argument
    add(
        "--relative-to",
        metavar="F",
        help="the files are parallel texts; give each one's cost relative to this",
    )
    add("--column", metavar="NAME", help="the field with the text, in files that are tables")
    add("--encoding", metavar="NAME", help="of the files, in place of the guess")
    add("--keep-line-ends", action="store_true", help="count the files' CRLF and CR as they are, not as LF")
    add("--alpha", metavar="A", type=float, help="for Rényi efficiency (default 2.5)")
    add(
        "--over-used",
        action="store_true",
        help="take that over the tokens that occur, not the whole vocabulary",
    )
    add("--seed", metavar="N", type=int, default=0, help="for dropout (default %(default)s)")
    add("--order", metavar="N", type=int, help="the bytes of context for entropy patches (default 3)")
    add("--threshold", metavar="BITS", type=float, help="the entropy that starts a patch (default 2.5)")
    add("--width", metavar="N", type=int, help="the model's, for --sizes (default 4096)")
    add(
        "--price",
        metavar="P",
        type=float,
        **many,
        help="of a million tokens: once, or once for each tokenizer",
    )
    add(
        "--context",
        metavar="N",
        type=_context,
        **many,
        help="the context size, as 8192 or 128k; given like --price",
    )
    add(
        "--template",
        action="store_true",
        help="with a price or context, count the tokens that go around a text",
    )
    add("--no-reply", action="store_true", help="for --chat, leave out the start of the assistant's reply")


def _context(argument: str) -> int | None:
    from bpe_explorer.compare.pricing import read_context
    from bpe_explorer.core.base.errors import UserError

    try:
        return read_context(argument)
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _file(argument: str) -> Path:
    path = Path(argument)
    if not path.exists() and not path.suffix and (meant := difflib.get_close_matches(argument, COMMANDS, 1)):
        raise argparse.ArgumentTypeError(
            f"{argument} is neither a file nor a command; did you mean {meant[0]}?"
        )
    return path
