"""Which of a merge's three phases the Step panel shows. Slow mode goes through them one key at a time.

The workspace's step is the number of merges that are done. While the pairs are counted and one is picked, the
merge is not done yet, so those two phases are about the merge after that step.
"""

from enum import IntEnum

from PySide6.QtCore import QObject, Signal

from bpe_explorer.ui.state.workspace import Workspace


class Phase(IntEnum):
    COUNT = 1
    PICK = 2
    REPLACE = 3


class Phases(QObject):
    """Outside slow mode the phase is REPLACE, unless the user looks ahead or no merge is done yet."""

    changed = Signal()  # It also follows each change of step.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.is_slow = False
        self._looks_ahead = False
        self._slow_phase = Phase.COUNT
        self._announced_phase = self.phase
        workspace.step_changed.connect(self._follow_step)

    @property
    def phase(self) -> Phase:
        if self.is_slow:
            return self._slow_phase
        if self._looks_ahead or self._workspace.step == 0:
            return Phase.PICK
        return Phase.REPLACE

    @property
    def merge(self) -> int:
        """The number of the merge that the phase is about. It may be one past the last."""
        if self.phase is Phase.REPLACE:
            return self._workspace.step
        return self._workspace.step + 1

    @property
    def can_go_forward(self) -> bool:
        has_merge_to_come = self._workspace.step < self._workspace.last_step
        return has_merge_to_come or (self.is_slow and self.phase is not Phase.PICK)

    @property
    def can_go_back(self) -> bool:
        return self._workspace.step > 0 or (self.is_slow and self.phase is Phase.PICK)

    def set_slow(self, is_slow: bool) -> None:
        self.is_slow = is_slow
        self._announce()

    def look_ahead(self, looks_ahead: bool) -> None:
        """Show the pairs that compete for the next merge, in place of those of the last one."""
        self._looks_ahead = looks_ahead
        self._announce()

    def forward(self) -> None:
        """Go to the next step, or in slow mode to the next phase."""
        if not self.is_slow:
            self._workspace.step_by(1)
        elif self.phase is Phase.REPLACE:
            self._go_to(Phase.COUNT)
        elif self.phase is Phase.COUNT:
            self._go_to(Phase.PICK)
        else:
            self._workspace.set_step(self._workspace.step + 1)

    def back(self) -> None:
        """Undo what `forward` does."""
        if not self.is_slow:
            self._workspace.step_by(-1)
        elif self.phase is Phase.PICK:
            self._go_to(Phase.COUNT)
        elif self.phase is Phase.REPLACE:
            self._workspace.set_step(self._workspace.step - 1)
            self._go_to(Phase.PICK)
        elif self._workspace.step > 0:
            self._go_to(Phase.REPLACE)

    def _follow_step(self) -> None:
        self._go_to(Phase.REPLACE if self._workspace.step > 0 else Phase.COUNT)

    def _go_to(self, phase: Phase) -> None:
        self._slow_phase = phase
        self._announce()

    def _announce(self) -> None:
        """Tell the panel. A pair that was chosen in another phase is dropped, as it would hide the winner."""
        if self.phase is not self._announced_phase:
            self._announced_phase = self.phase
            self._workspace.choose_pair(None)
        self.changed.emit()
