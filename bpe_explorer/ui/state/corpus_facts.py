"""What is known of the corpus under the tokenizer on show. It is worked out when nothing is more urgent.

The replay gives the corpus's words and pair counts at any step. The evidence is what the explanations quote
from it, such as how often a pair occurs after the last merge.
"""

from PySide6.QtCore import QObject, Signal

from bpe_explorer.analysis.corpus_replay import CorpusReplay, Evidence, gather_evidence, replay_corpus
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.ui.state.worker import Channel, Priority
from bpe_explorer.ui.state.workspace import Workspace


class CorpusFacts(QObject):
    """`replay` and then `evidence` are None until they are ready, and stay None if there is no corpus."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._channel = Channel(workspace.worker, Priority.IDLE)
        self.replay: CorpusReplay | None = None
        self.evidence: Evidence | None = None
        workspace.project_changed.connect(self._start_again)

    def evidence_for(self, tokenizer: Tokenizer) -> Evidence | None:
        """Return the evidence if it is about this tokenizer. A text's encoding may be of an earlier one."""
        if self.evidence and self.evidence.corpus.stats.tokenizer is tokenizer:
            return self.evidence
        return None

    def _start_again(self) -> None:
        self.replay = None
        self.evidence = None
        self._channel.cancel()
        project = self._workspace.project
        if project and project.stats and not self._workspace.growing:
            self._channel.submit(replay_corpus(project.stats), self._on_replayed)

    def _on_replayed(self, replay: CorpusReplay) -> None:
        self.replay = replay
        self._channel.submit(gather_evidence(replay), self._on_gathered)
        self.changed.emit()

    def _on_gathered(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.changed.emit()
