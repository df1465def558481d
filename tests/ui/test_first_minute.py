"""What a new student sees and does first. The expected merges were worked out by hand."""

from driver import rows_of, said_in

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


def test_nor_does_it_after_a_published_tokenizer_was_opened(newcomer, tmp_path, model_files):
    (tmp_path / "mine.txt").write_text("the cat sat on the mat\n" * 3)
    newcomer.drop(model_files["gpt2"]).settle().drop(tmp_path / "mine.txt").settle()
    assert newcomer.workspace.project.training.settings == Settings.of()


def test_five_typed_words_learn_the_six_merges_and_split_walking(newcomer):
    panel = newcomer.window.panels.corpus
    newcomer.click(panel.type_button).click(panel.box.table_mode)
    newcomer.keys("walk\t11\nsinging\t10\nsalt\t8\npaint\t6\ntalking\t2\n")
    newcomer.type_in(panel.form.merges, "6")
    assert newcomer.window.panels.switcher.currentText() == "My corpus · classic"
    assert (newcomer.workspace.last_step, panel.form.vocabulary_size.value()) == (6, 18)

    newcomer.editor.setFocus()
    newcomer.press("Alt+Home")
    merges = [
        ("i", "n", 28),
        ("in", "g", 22),
        ("a", "l", 21),
        ("t", "</w>", 14),
        ("al", "k", 13),
        ("ing", "</w>", 12),
    ]
    table = newcomer.window.panels.merges.table
    for step, (left, right, count) in enumerate(merges, start=1):
        newcomer.press("Alt+Right")
        assert (newcomer.workspace.step, table.currentIndex().row()) == (step, step - 1)
        assert {f"{left}+{right}", left + right, str(count)} <= set(rows_of(table)[step - 1])
        step_panel = newcomer.window.panels.step
        assert rows_of(step_panel.count.table, 1) == [[f"{left}+{right}", str(count)]]
        assert said_in(step_panel.headline).startswith(f"Step {step} joins {left} + {right} into")

    assert newcomer.type_in(newcomer.editor, "walking").painted() == "w|alk|ing</w>"
