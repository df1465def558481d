"""What a teacher does in the window: export a worksheet, and open a lesson from a file."""

from pathlib import Path

from driver import Driver, said_in
from PySide6.QtWidgets import QFileDialog, QMessageBox

from bpe_explorer.ui.panel_id import PanelId

LESSON = """\
title = "<b>Endings</b>"
[tokenizers.small]
corpus = "words.txt"
preset = "classic"
merges = 2

[[pages]]
heading = "One"
text = "widest"
say = "<img src='../a.png'> [link](https://example.org) is {split}."

[[pages]]
heading = "Two"
say = "The end."
"""


def lesson_in(folder, source=LESSON):
    (folder / "words.txt").write_text("newest newest widest")
    (folder / "endings.toml").write_text(source, "utf-8")
    return folder / "endings.toml"


def pupil_of(user):
    user.until(lambda: user.window.stand_in)
    return Driver(user.window.stand_in, user.qtbot, user.monkeypatch).settle()


def test_a_dropped_lesson_runs_and_can_be_read_again(newcomer, tmp_path):
    pupil = pupil_of(newcomer.drop(lesson_in(tmp_path)))
    guide = pupil.window.guide
    assert (guide.title.text(), guide.place.text()) == ("<b>Endings</b>", "Lesson · page 1 of 2")
    assert said_in(guide.words).startswith("One <img src='../a.png'> [link](https://example.org) is w | i")
    assert "<img" not in guide.words.toHtml() and "href=" not in guide.words.toHtml()
    assert pupil.painted() == "w|i|d|est|</w>"

    pupil.click(guide.next)
    lesson_in(tmp_path, LESSON.replace("The end.", "{merjes}"))
    assert "line 14: " in pupil.choose("Read the Lesson's File Again").settle().error()
    lesson_in(tmp_path, LESSON.replace("The end.", "{merges}"))
    assert said_in(pupil.choose("Read the Lesson's File Again").settle().window.guide.words) == "Two 2 merges"
    assert guide.next.text() == "Finish" and not pupil.error()
    guide.next.click()
    assert newcomer.window.isVisible() and newcomer.workspace.project.name == "Five words"
    assert newcomer.window.preferences.recent_files == [tmp_path / "endings.toml"]


def test_a_lesson_on_the_command_line_can_ring_every_panel(true_launch, tmp_path):
    pages = [f'[[pages]]\nheading = "{panel}"\nsay = ""\npanels = ["{panel}"]\n' for panel in PanelId]
    source = LESSON[: LESSON.index("[[pages]]")] + "".join(pages)
    pupil = pupil_of(true_launch(lesson_in(tmp_path, source)))
    for panel in PanelId:
        assert said_in(pupil.window.guide.words) == panel
        assert pupil.window.stage.ring.target.isVisible() and not pupil.error(), panel
        if pupil.window.guide.next.text() == "Next":
            pupil.click(pupil.window.guide.next)


def test_the_ring_leaves_out_what_is_scrolled_out_of_sight(true_launch, tmp_path):
    source = LESSON[: LESSON.index("[[pages]]")] + '[[pages]]\nheading = "A"\nsay = ""\npanels = ["Chat"]\n'
    pupil = pupil_of(true_launch(lesson_in(tmp_path, source))).press("Ctrl+=", "Ctrl+=", "Ctrl+=")
    window = pupil.settle().window
    ring = window.stage.ring
    ring.point_at(ring.target)
    tab = window.panels.compare
    below_the_tab = tab.mapTo(window, tab.rect().bottomLeft()).y() + 5  # The ring overhangs by 4 pixels.
    assert ring.target.mapTo(window, ring.target.rect().bottomLeft()).y() > below_the_tab
    assert ring.isVisible() and ring.geometry().bottom() < below_the_tab


def test_a_mistake_leaves_the_window_as_it_is_and_offers_to_train(newcomer, tmp_path):
    path = lesson_in(tmp_path, LESSON.replace("words.txt", "gone.txt"))
    newcomer.answer_dialogs(path).choose("Open…").until(newcomer.error)
    assert newcomer.error().startswith(
        "Cannot run endings.toml as a lesson: line 3: The lesson's folder has no"
    )
    assert not newcomer.window.stand_in and newcomer.workspace.project.name == "Five words"
    assert newcomer.click(newcomer.window.banner.remedy).workspace.project.corpus.paths == (path,)

    (other := tmp_path / "site.toml").write_text('[[pages]]\nname = "Home"\n')
    assert newcomer.drop(other).settle().workspace.project.corpus.paths == (other,)
    newcomer.window.files.open_paths([other, path])
    assert "endings.toml is a lesson. Open it by itself" in newcomer.settle().error()


def test_the_worksheets_dialog_names_the_characters_that_the_corpus_lacks(newcomer):
    dialog = newcomer.choose("Export a Worksheet…").dialog()
    newcomer.until(dialog.isActiveWindow)
    newcomer.type_in(dialog.test_text, "stalking zoo")
    assert "The corpus lacks “z” and “o”" in dialog.notice.text() and dialog.main_button.isEnabled()
    assert dialog.notice.height() >= dialog.notice.heightForWidth(dialog.notice.width())
    dialog.reject()


def test_a_worksheet_is_exported_and_an_old_key_is_replaced_only_on_request(newcomer, tmp_path, monkeypatch):
    sheet, key = tmp_path / "week.html", tmp_path / "week-answers.html"
    key.write_text("last year's")
    newcomer.answer_dialogs(sheet)

    def export(answer):
        monkeypatch.setattr(QMessageBox, "exec", lambda _: answer)
        dialog = newcomer.choose("Export a Worksheet…").dialog()
        newcomer.until(dialog.isActiveWindow)
        newcomer.type_in(dialog.rounds, "2").type_in(dialog.test_text, "pain")
        assert dialog.notice.text() == "The first round has 17 pairs to count. No round has a tie."
        newcomer.click(dialog.main_button)

    export(QMessageBox.StandardButton.Cancel)
    assert key.read_text("utf-8") == "last year's" and not sheet.exists()
    export(QMessageBox.StandardButton.Yes)
    assert "Round 2" in sheet.read_text("utf-8") and "Round 3" not in sheet.read_text("utf-8")
    assert "After merge 1" in key.read_text("utf-8")

    suggested = []

    def cancel_dialog(parent, title, path, kinds):
        suggested.append(path)
        return "", ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", cancel_dialog)
    newcomer.choose("Save Project As…")
    assert [Path(path).parent for path in suggested] == [tmp_path]

    newcomer.choose("The island library").choose("Export a Worksheet…")
    assert newcomer.error().startswith("A worksheet takes up to 30 different words")
