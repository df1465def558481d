"""Reads the files that a user has chosen in the window for an audit or a verdict."""

from collections.abc import Sequence
from pathlib import Path

from bpe_explorer.compare.held_out import HeldOut, read_with_line_ends
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.corpus import ChoiceNeeded, CorpusSource


def read_chosen_files(paths: Sequence[Path], command: str) -> Job[list[HeldOut]]:
    """Read the files. If a table's column must be chosen, the error sends the user to this `command`."""
    try:
        return (yield from read_with_line_ends([CorpusSource(path) for path in paths]))
    except ChoiceNeeded as error:
        raise UserError(advice_on_column(error, command)) from None


def advice_on_column(error: ChoiceNeeded, command: str) -> str:
    """Return the error's message with what to do, for a place in the window that cannot ask for a column."""
    return f"{error} Save its text by itself, or use the {command} command, which takes --column."
