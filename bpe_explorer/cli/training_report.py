"""This file tells the user of the `train` command how the training went."""

from typing import NamedTuple

from bpe_explorer.cli.progress import is_watched, say
from bpe_explorer.corpus.reading_log import MOST_SKIPPED_IN_NOTE
from bpe_explorer.formats.own_pattern import OTHER_ENGINE
from bpe_explorer.project.files.new_ids import ID_MAP
from bpe_explorer.project.project import Project


class Learned(NamedTuple):
    """A new tokenizer, and what there is to tell the user of how it went."""

    project: Project
    outcome: str
    is_unforeseen: bool  # whether the outcome says more than the user knows from the command's options
    warnings: tuple[str, ...] = ()


def report(learned: Learned, export_remarks: tuple[str, ...]) -> None:
    """Tell a person at a terminal everything, and a script only what it would not expect."""
    corpus = learned.project.corpus
    assert corpus
    say(*corpus.notes)
    if len(corpus.skipped) > MOST_SKIPPED_IN_NOTE:  # then the notes did not name them all
        for skipped_file in corpus.skipped:
            say(f"  {skipped_file}")
    may_be_inexact = any(OTHER_ENGINE in remark for remark in export_remarks)
    # A model whose embedding does not fit the new ids gives no error. So even a script is told of the id map.
    tells_all = is_watched() or learned.project.is_pruned or may_be_inexact
    remarks = [remark for remark in export_remarks if tells_all or ID_MAP in remark]
    say(*remarks)
    if is_watched() or learned.is_unforeseen:
        say(learned.outcome)
    say(*(warning for warning in learned.warnings if warning not in remarks))
