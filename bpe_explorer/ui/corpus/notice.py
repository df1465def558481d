"""The Corpus tab's notice, which says that there is no corpus, or that its files are gone or have changed."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from bpe_explorer.analysis.sentence import Link, Sentence
from bpe_explorer.corpus.browsing.present_files import PresentFiles
from bpe_explorer.corpus.corpus import STANDARD_INPUT
from bpe_explorer.ui.corpus.reading import CorpusReading
from bpe_explorer.ui.dialogs.lost_file import ask_where_it_is
from bpe_explorer.ui.state.what_if import WhatIf
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets.prose import TallProse

_MOST_FILES_NAMED = 3
_NO_CORPUS = "This tokenizer has no corpus. Attach any text to see it here, coloured by token. "


class CorpusNotice(TallProse):
    """It is hidden while it has nothing to say."""

    attach_wanted = Signal()
    sources_wanted = Signal()

    def __init__(self, workspace: Workspace, what_if: WhatIf) -> None:
        super().__init__("What has become of the corpus", workspace)
        self._ask_where_it_is = partial(ask_where_it_is, self, workspace, what_if)

    def show_state_of(self, reading: CorpusReading) -> None:
        project = self._workspace.project
        sentences = []
        if project and not project.corpus:
            sentences.append(Sentence((_NO_CORPUS, Link("Attach a corpus…", self.attach_wanted.emit))))
        sentences += self._sentences_on(reading.files)
        if reading.browser:
            faults = list(reading.browser.faults.values())
            sentences += [Sentence((fault,)) for fault in faults[:_MOST_FILES_NAMED]]
        self.say(*sentences)
        self.setVisible(bool(sentences))

    def _sentences_on(self, files: PresentFiles) -> list[Sentence]:
        sources = Link("Sources…", self.sources_wanted.emit)
        sentences = []
        if files.gone:
            find = Link("Find it…", partial(self._ask_where_it_is, files.gone[0]))
            rest = "The rest is shown." if files.readable else "The counts are kept, but not the text."
            sentences.append(Sentence((f"{_what_is_gone(files.gone)} {rest} ", find, " · ", sources)))
        if files.changed:
            changed = f"{_names_of(files.changed)} changed after the counting, so the counts may not match. "
            sentences.append(Sentence((changed, sources)))
        return sentences


def _what_is_gone(paths: tuple[Path, ...]) -> str:
    if len(paths) > 1:
        return f"{_names_of(paths)} have moved, or are gone."
    (path,) = paths
    if path == STANDARD_INPUT:
        return "Text that came from standard input cannot be read again."
    if path.exists():  # It is a pipe, or it may not be read any more.
        return f"{path} cannot be read again."
    return f"{path} has moved, or is gone."


def _names_of(paths: tuple[Path, ...]) -> str:
    """Name the first few files. Only the first has its whole path, to keep the notice short."""
    names = ", ".join([str(paths[0]), *(path.name for path in paths[1:_MOST_FILES_NAMED])])
    if len(paths) > _MOST_FILES_NAMED:
        return f"{names} and {len(paths) - _MOST_FILES_NAMED:,} more"
    return names
