"""A longest token, whole characters and the pattern "thousands", by clicks and keys."""

from driver import rows_of, said_in
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from support import lines_of

from bpe_explorer.core.tokens.limits import TokenLimits
from bpe_explorer.ui.panel_id import PanelId

TEXT = lines_of({"abc": 5, "ab": 4, "de": 5, "fg": 2})


def tick(user, box):
    return user.click(box, QPoint(8, box.height() // 2))


def test_a_rule_is_set_in_the_form_and_named_by_step_and_why(user):
    corpus = user.paste(TEXT).choose("Paste as Corpus").window.panels.corpus
    limits = corpus.form.limits
    assert not limits.longest_token.isVisible()
    user.click(corpus.form.advanced).type_in(limits.longest_token, "2")
    tick(user, limits.whole_characters).click(corpus.training.button)
    assert user.workspace.project.training.settings.limits == TokenLimits(2, whole_characters=True)

    why = user.paste("abc").panel(PanelId.WHY)
    assert user.painted() == "ab|c" and "A rule of training keeps abc" in said_in(why.summary)
    user.workspace.set_step(2)
    step = user.settle().panel(PanelId.STEP)
    assert rows_of(step.count.table) == [["d+e", "5"], ["ab+c", "5"], ["f+g", "2"]]
    assert [step.count.table.is_dimmed(row) for row in range(3)] == [False, True, False]
    assert "ab + c occurs 5 times, but a rule passes it over" in said_in(step.pick.reasons)
    user.click_row(step.count.table, 1)
    assert said_in(step.pick.reasons).startswith("ab + c occurs 5 times, but a rule passes it over")


def test_a_number_can_be_typed_over_the_words_in_a_box(user):
    form = user.window.panels.corpus.form
    user.click(form.advanced)
    for box, number in ((form.limits.longest_token, "16"), (form.super_from, "500")):
        QTest.mouseClick(box.lineEdit(), Qt.MouseButton.LeftButton)
        user.keys(f"{number}\t")
        assert box.value() == int(number)

    field = form.limits.longest_token.lineEdit()
    QTest.mouseClick(field, Qt.MouseButton.LeftButton, pos=field.rect().bottomRight())  # after "16 bytes"
    user.keys("0\t")
    assert form.limits.longest_token.value() == 160


def test_another_model_hides_the_rules_and_trains_without_them(user):
    form = user.window.panels.corpus.form
    user.click(form.advanced).type_in(form.limits.longest_token, "4")
    form.model.setCurrentText("Unigram")
    assert not form.limits.longest_token.isVisible() and not form.settings().limits
    form.model.setCurrentText("BPE")
    assert form.settings().max_token_bytes == 4


def test_an_extension_takes_its_rule_from_the_dialog(user, tmp_path):
    (corpus := tmp_path / "new.txt").write_text("zqzqxjxj\n" * 5)
    dialog = user.paste("zqzqxjxj").choose("Extend from a Corpus…").dialog()
    user.answer_dialogs(corpus).click(dialog.choose).type_in(dialog.limits.longest_token, "2")
    assert user.click(dialog.main_button).painted() == "zq|zq|xj|xj"
    assert "A rule of the extension keeps" in said_in(user.panel(PanelId.WHY).summary)


def test_the_workbench_offers_digits_from_the_right(user):
    dialog = user.paste("pay 12345").choose("Pattern Workbench…").dialog()
    dialog.presets.setFocus()
    user.press("Down")
    assert said_in(dialog.pieces) == "pay(1) ·(8) 12(4) 345(3)"
    assert user.click(dialog.main_button).workspace.project.training.settings.pattern == "thousands"
