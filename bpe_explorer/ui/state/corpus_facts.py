"""The corpus replayed under the open tokenizer, worked out when there is nothing more urgent to do."""

from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.corpus_replay import CorpusReplay, Evidence, gather_evidence, replay_corpus
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace


class CorpusFacts(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.IDLE)
        self.replay: CorpusReplay | None = None
        self.evidence: Evidence | None = None
        workspace.project_changed.connect(self._start_again)

    def evidence_for(self, tokenizer: Tokenizer) -> Evidence | None:
        """A text's encoding may be of the tokenizer before this one."""
        return self.evidence if self.evidence and self.evidence.corpus.stats.tokenizer is tokenizer else None

    def _start_again(self) -> None:
        self.replay = self.evidence = None
        self._channel.cancel()
        project = self._workspace.project
        if project and project.stats and not self._workspace.growing:
            self._channel.submit(replay_corpus(project.stats), self._replayed)

    def _replayed(self, replay: CorpusReplay) -> None:
        self.replay = replay
        self._channel.submit(gather_evidence(replay), self._gathered)
        self.changed.emit()

    def _gathered(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.changed.emit()
