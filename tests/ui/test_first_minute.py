"""What a new student sees and does first. The expected merges were worked out by hand."""

from bpe_explorer.core.settings import Settings


def test_the_first_launch_is_at_step_0_and_every_step_changes_the_text(newcomer):
    assert newcomer.window.panels.switcher.currentText() == "Five words · classic"
    assert (newcomer.workspace.step, newcomer.workspace.last_step) == (0, 6)
    assert newcomer.painted().startswith("w|a|l|k|i|n|g|</w>|s|")
    seen = {newcomer.painted()}
    for _ in range(6):
        seen.add(newcomer.press("Alt+Right").painted())
    assert len(seen) == 7


def test_a_real_file_does_not_get_the_toy_settings(newcomer, tmp_path):
    (tmp_path / "mine.txt").write_text("the cat sat on the mat\n" * 3)
    newcomer.answer_dialogs(tmp_path / "mine.txt").press("Ctrl+O")
    assert newcomer.workspace.project.training.settings == Settings.of()
