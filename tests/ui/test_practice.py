"""Quiz me and Check My Merges, by clicks and keys. The numbers are the five words', worked by hand."""

from driver import rows_of, said_in
from layout_faults import faults_in
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QStyle, QStyleOptionButton
from support import sample_text, trained

from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme


def begin_quiz(user):
    user.click(user.panel(PanelId.STEP).quiz_button)
    return user.window.practice.quiz.content


def answer(user, page, pair):
    user.click_row(page.choices, [row[0] for row in rows_of(page.choices)].index(pair))
    return said_in(page.feedback)


def show(user, project):
    user.workspace.show_at_once(project)
    return user.settle().settle()


def test_the_quiz_hides_the_counts_until_an_answer_and_sets_a_wrong_one_beside_the_winners(newcomer):
    quiz = begin_quiz(newcomer)
    page = quiz.merge_page
    views = [each for each in newcomer.window.findChildren(QAbstractScrollArea) if each.isVisible()]
    assert all(quiz.isAncestorOf(each) or each.isAncestorOf(quiz) for each in views)
    assert not newcomer.window.panels.chart.isVisible() and said_in(page.question).endswith("step 1 merge?")
    assert rows_of(page.choices) == [
        [pair, "?", ""] for pair in ("a+l", "g+</w>", "i+n", "l+k", "n+g", "t+</w>")
    ]
    assert rows_of(page.words, 2) == [["w|a|l|k|</w>", "11"], ["s|i|n|g|i|n|g|</w>", "10"]]

    assert answer(newcomer, page, "i+n").startswith("Right.")
    newcomer.press("Return")
    assert newcomer.workspace.step == 1 and rows_of(page.words, 2)[1][0] == "s|in|g|in|g|</w>"
    assert {row[1] for row in rows_of(page.choices)} == {"?"}
    said = answer(newcomer, page, "a+l")
    assert said.startswith("Not quite. a + l occurs 21 times, against 22 for in + g") and "11 + 8 + 2" in said
    assert [row for row in rows_of(page.choices) if row[2]] == [
        ["a+l", "21", "your answer"],
        ["in+g", "22", "the winner"],
    ]
    answer(newcomer, page, "in+g")  # A second click only marks the pair.
    assert quiz.score.text() == "1 of 2 right" and faults_in(newcomer.window) == []

    newcomer.press("Alt+End")
    assert "no more merges" in said_in(page.question)
    assert newcomer.click(page.button).workspace.step == 0
    for leave in (lambda: newcomer.press("Esc"), lambda: newcomer.click_tab("Why").click_tab("Step")):
        leave().settle()
        assert not quiz.isVisible() and newcomer.window.panels.merges.isVisible()
        assert newcomer.panel(PanelId.STEP).count.isVisible()
        assert newcomer.choose("Quiz Me") and quiz.isVisible() and quiz.score.text() == ""
    assert newcomer.click(quiz.end).editor.isVisible()


def test_the_quiz_asks_for_a_split(newcomer):
    quiz = begin_quiz(newcomer)
    page = quiz.split_page
    newcomer.click(quiz.asks_split, QPoint(6, quiz.asks_split.height() // 2))
    assert rows_of(page.merges) == [["3", "a+l", "al", ""], ["5", "al+k", "alk", ""]]
    for gap in (3, 4):  # wal|k|</w>
        newcomer.click(page.picker, QPoint(page.picker.places[gap], page.picker.height() // 2))
    said = newcomer.click(page.button) and said_in(page.feedback).replace(" | ", "|")
    assert said.startswith("Not quite. The word becomes w|alk|</w>")
    assert "You joined w and alk , but no merge does. The pair occurs 11 times, against 12 for" in said
    assert "You cut between al and k , but step 5 joins them. The pair occurred 13 times." in said
    assert faults_in(newcomer.window) == []

    newcomer.click(page.button).press("Right", "Space", "Right", "Right", "Right", "Space", "Return")
    assert said_in(page.feedback).replace(" | ", "|").startswith("Right. The word becomes s|ing|ing</w>")


def test_a_question_whose_answer_was_shown_is_not_scored_again(newcomer):
    quiz = begin_quiz(newcomer)

    def switch_to(kind):
        newcomer.click(kind, QPoint(6, kind.height() // 2))

    said = answer(newcomer, quiz.merge_page, "a+l")
    switch_to(quiz.asks_split)
    newcomer.click(quiz.split_page.button)
    switch_to(quiz.asks_merge)
    assert said_in(quiz.merge_page.feedback) == said and quiz.merge_page.button.text() == "Next Question"
    newcomer.click(quiz.merge_page.button).press("Alt+Home")
    assert "does not count" in said_in(quiz.merge_page.feedback)
    assert answer(newcomer, quiz.merge_page, "i+n").startswith("Right.")
    assert quiz.score.text() == "0 of 2 right"

    switch_to(quiz.asks_split)
    assert said_in(quiz.split_page.feedback).startswith("Not quite.")
    for _ in range(6):  # The corpus and the editor have six words, so the last is the first again.
        newcomer.click(quiz.split_page.button).click(quiz.split_page.button)
    assert "does not count" in said_in(quiz.split_page.feedback) and quiz.score.text() == "0 of 7 right"

    newcomer.press("Esc").choose("Quiz Me")
    assert answer(newcomer, quiz.merge_page, "i+n") and quiz.score.text() == "1 of 1 right"


def test_the_quizs_hint_fits_the_corpus(newcomer):
    page = begin_quiz(newcomer).merge_page
    assert "add the word's count" in said_in(page.feedback)
    begin_quiz(show(newcomer.press("Esc"), trained(sample_text("library"), merges=5)))
    assert "at least twice as often" in said_in(page.feedback) and faults_in(newcomer.window) == []


def test_the_quiz_suits_ties_forks_and_other_tokenizers(newcomer, model_files):
    quiz = begin_quiz(show(newcomer, trained("cd cd ab ab", "gpt2", ties="first-seen", pattern="whitespace")))
    said = answer(newcomer, quiz.merge_page, "a+b")
    assert said.startswith("Right.") and "first-seen" in said

    newcomer.press("Esc").choose("Five words").press("Alt+Home")
    newcomer.click_row(newcomer.panel(PanelId.STEP).count.table, 2).choose("Merge next").press("Alt+Home")
    assert newcomer.workspace.project.fork and newcomer.workspace.step == 0
    begin_quiz(newcomer)
    assert said_in(quiz.merge_page.question) == "Which pair does step 2 merge?"  # Step 1 was forced.

    for model in ("wordpiece", "boundless"):
        show(newcomer.press("Esc"), trained(sample_text("library")[:3000], model=model, merges=60))
        newcomer.click_row(begin_quiz(newcomer).merge_page.choices, 0)
        assert quiz.score.text().endswith("of 1 right")
    show(newcomer, trained("low low lot", model="unigram", vocabulary_size=260))
    assert "no merge to predict" in said_in(quiz.merge_page.question)

    newcomer.press("Esc").drop(model_files["gpt2"]).settle().paste("lighthouses").choose("Quiz Me")
    assert quiz.asks_split.isChecked() and len(quiz.split_page.picker.places) == len("lighthouses") + 1
    assert "not trained here" in newcomer.press("Esc").choose("Check My Merges…").error()


def test_a_pasted_or_opened_list_is_checked(newcomer, tmp_path):
    dialog = newcomer.choose("Check My Merges…").dialog()
    newcomer.until(lambda: QApplication.focusWidget() is dialog.merges)
    QGuiApplication.clipboard().setText("1. i + n\r\n2. a + l\r\n")
    said = newcomer.press("Ctrl+V") and said_in(dialog.answer)
    assert said.startswith("The list first goes wrong at step 2.")
    assert "counted only once" in said and "not counted again" in said and "10 × 2 + 2 = 22" in said
    assert rows_of(dialog.counts, 2) == [["in+g", "22", "the winner"], ["a+l", "21", "in your list"]]
    assert faults_in(dialog) == []
    assert newcomer.click(dialog.go).workspace.step == 2 and not QApplication.activeModalWidget()

    dialog = newcomer.choose("Check My Merges…").dialog()
    assert "wrong at step 2" in said_in(dialog.answer)  # The list was kept.
    newcomer.keys("3. <b> + k")
    assert said_in(dialog.answer).startswith("Line 3: “<b>” is not a token yet") and dialog.counts.isHidden()
    (path := tmp_path / "merges.txt").write_text("[('i', 'n'), ('in', 'g')]", "utf-16")
    newcomer.answer_dialogs(path).click(dialog.open_file)
    assert said_in(dialog.answer).startswith("The list is right") and dialog.go.isHidden()
    dialog.reject()


def test_a_fork_whose_changes_are_undone_can_go_to_the_wrong_step(student):
    dialog = student.press("Ctrl+B", "Ctrl+Z").choose("Check My Merges…").dialog()
    student.type_in(dialog.merges, "a + l")
    assert student.workspace.project.fork and dialog.go.isVisible()
    dialog.reject()


def test_at_a_large_zoom_the_reason_for_a_verdict_is_in_sight_and_radio_buttons_are_round(newcomer):
    newcomer.press("F5", "Ctrl++", "Ctrl++").window.setGeometry(0, 0, 1280, 720)
    quiz = begin_quiz(newcomer.settle().settle())
    page = quiz.merge_page
    assert theme.zoom() == 1.75 and newcomer.settle().window.height() == 720
    picture = quiz.asks_split.grab().toImage()
    option = QStyleOptionButton()
    option.initFrom(quiz.asks_split)
    ring = quiz.style().subElementRect(QStyle.SubElement.SE_RadioButtonIndicator, option, quiz.asks_split)
    assert picture.pixelColor(ring.topLeft()) == theme.current().window

    answer(newcomer, page, "a+l")
    newcomer.settle()
    lines_in_sight = page.feedback.visibleRegion().boundingRect().height() / page.fontMetrics().height()
    assert lines_in_sight > 5 and page.button.visibleRegion().boundingRect() == page.button.rect()
    newcomer.press("Return").settle()
    assert quiz.end.visibleRegion().boundingRect() == quiz.end.rect()
    newcomer.press("Esc", "Esc")


def test_a_quiz_goes_on_through_a_zoom_a_presentation_and_a_resize(newcomer):
    quiz = begin_quiz(newcomer)
    newcomer.press("Ctrl++", "F5")
    newcomer.window.resize(1400, 800)
    newcomer.settle()
    assert quiz.isVisible() and newcomer.window.focusWidget() is quiz.merge_page.choices
    assert not newcomer.window.places.docks.merges.isVisible()

    newcomer.press("F5")
    newcomer.settle()
    assert quiz.isVisible()
    newcomer.click(quiz.end)
    newcomer.until(newcomer.window.places.docks.merges.isVisible)
    assert not quiz.isVisible()
