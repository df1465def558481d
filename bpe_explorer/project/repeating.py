"""Writes the commands that repeat a run: a training, and each prune and extension after it."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.corpus import STANDARD_INPUT, Corpus, CorpusSource
from bpe_explorer.project.command_options import (
    corpus_options,
    extension_options,
    goal_options,
    option,
    prune_options,
    settings_options,
)
from bpe_explorer.project.edits import Attach, Edit, Extend, Prune, Retrain, corpus_of
from bpe_explorer.project.forking.rebuild import without_lifted_bans
from bpe_explorer.project.project import Project

_PROGRAM = "bpe-explorer"
_OUTPUT = Path("repeated.bpex")
_MOST_EDITS_NAMED = 8


@dataclass(frozen=True)
class Repeat:
    """Commands to run in turn, and sentences on what they need or leave out."""

    commands: list[list[str]]  # the arguments of each, after the program's name
    notes: list[str]
    texts: dict[Path, bytes]  # the corpora that have no file yet, by the files that the commands read

    @property
    def script(self) -> str:
        """The commands, one on each line, quoted for this system's shell."""
        quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
        return "\n".join(" ".join(map(quote, [_PROGRAM, *arguments])) for arguments in self.commands)


class _Run(NamedTuple):
    command: list[str]  # what comes before the corpus's files
    corpus: Corpus
    options: list[str]


def repeat_of(project: Project, text_file: Path) -> Repeat:
    """Return the commands that make the tokenizer on show again, by training, extending and pruning.

    A corpus that was typed, pasted or bundled has no file, so they read it from `text_file`.
    """
    edits = without_lifted_bans(project.fork.edits if project.fork else ())
    runs = _runs_of(project, edits)
    notes = _notes_on_edits(project, edits)
    file_by_text: dict[bytes, Path] = {}
    commands = []
    for number, run in enumerate(runs, start=1):
        corpus = run.corpus
        notes += _notes_on_sources(corpus)
        if not corpus.sources:
            new_file = _numbered(text_file, number) if file_by_text else text_file
            file = file_by_text.setdefault(corpus.text, new_file)
            corpus = corpus.with_sources([CorpusSource(file, encoding="utf-8")])
        files = [str(source.path) for source in corpus.used_sources]
        output = _OUTPUT if number == len(runs) else _numbered(_OUTPUT, number)
        commands.append([*run.command, *files, "-o", str(output), *run.options, *corpus_options(corpus)])
    if sys.platform == "win32" and any(re.search('[$`"]', "".join(words)) for words in commands):
        notes.append("Run it in Command Prompt, as PowerShell would change some of its signs.")
    texts = {file: text for text, file in file_by_text.items()}
    return Repeat(commands, list(dict.fromkeys(notes)), texts)


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number}")


def _quote_for_windows(word: str) -> str:
    """Quote a word for Command Prompt. `subprocess.list2cmdline` would leave signs such as < and | bare."""
    if re.fullmatch(r"[\w:/\\.-]+", word):
        return word
    # Backslashes count as escapes only before a quotation mark, such as the one that ends the word.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    return '"' + escaped.replace('"', '""') + '"'


def _runs_of(project: Project, edits: list[Edit]) -> list[_Run]:
    """Return a run for the training, if there was one, and for each edit that a command makes."""
    runs = []
    if project.family.original.training:
        runs.append(_training_run(project, edits))
    elif not project.files or not any(_has_command(edit) for edit in edits):
        raise UserError(
            f"{project.name} was not trained here. A command can repeat a training, or a fork that "
            "extends or prunes."
        )
    corpus = project.family.original.corpus
    for edit in edits:
        corpus = corpus_of(edit) or corpus
        if not _has_command(edit):
            continue
        assert corpus
        corpus = corpus.without_parallel_texts  # Only a training takes those.
        start, options = _start_after(project, len(runs))
        if isinstance(edit, Prune):
            runs.append(_Run(["prune", str(start)], corpus, options + prune_options(project, edit)))
        elif isinstance(edit, Extend):
            options += option("--extend", start) + extension_options(edit)
            runs.append(_Run(["train"], corpus, options))
    return runs


def _has_command(edit: Edit) -> bool:
    return isinstance(edit, Extend) or (isinstance(edit, Prune) and edit.size is not None)


def _start_after(project: Project, earlier_runs: int) -> tuple[Path, list[str]]:
    """Return the tokenizer that the next command changes, and the options that it needs to open that."""
    if earlier_runs:
        return _numbered(_OUTPUT, earlier_runs), []
    assert project.source
    opened = project.files[0].parent if project.source.follows_class else project.files[0]
    return opened, option("--pattern", project.source.pattern)


def _training_run(project: Project, edits: list[Edit]) -> _Run:
    """Return the run of the fork's last training, which has the settings of any `Retrain`."""
    training = project.training or project.family.snapshot.edited_from
    corpus = project.family.original.corpus
    for edit in edits:
        if isinstance(edit, Retrain):
            corpus = corpus_of(edit) or corpus
    assert training and corpus
    return _Run(["train"], corpus, goal_options(training) + settings_options(training.settings))


def _notes_on_edits(project: Project, edits: list[Edit]) -> list[str]:
    notes = []
    # A `Retrain` is in the training's settings, and an `Attach` changes no token.
    left_out = [str(edit) for edit in edits if not (_has_command(edit) or isinstance(edit, Retrain | Attach))]
    if project.fork and left_out:
        named = "; ".join(left_out[:_MOST_EDITS_NAMED])
        if len(left_out) > _MOST_EDITS_NAMED:
            named += f"; and {len(left_out) - _MOST_EDITS_NAMED:,} more"
        notes.append(
            f"It leaves out the changes of {project.fork.name} that no command makes: {named}. "
            "Save the project to keep them."
        )
    if any(isinstance(edit, Extend) and not edit.asked for edit in edits):
        notes.append(
            "An earlier version extended it, and did not keep the minimum count and the tie rule. "
            "If those were not the usual ones, add --min-count and --ties."
        )
    return notes


def _notes_on_sources(corpus: Corpus) -> list[str]:
    notes = []
    if STANDARD_INPUT in corpus.paths:
        notes.append("Give it the same text on standard input.")
    ways_to_read = {(each.column, each.is_plain, each.encoding, each.include) for each in corpus.used_sources}
    if len(ways_to_read) > 1:
        notes.append(
            "The sources are read in different ways, but a command reads them all alike. "
            f"This one reads them all as {corpus.used_sources[0].name} is read, so its result may differ."
        )
    return notes
