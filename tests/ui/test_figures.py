"""Saving and copying figures. The expected tokens and counts are those of the five words, worked by hand."""

import csv
from xml.etree import ElementTree

import pytest
import regex
from driver import chart_reading
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QApplication

from bpe_explorer.figures.palette import palette_of
from bpe_explorer.ui.panel_id import PanelId


def words_in(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [regex.sub(r"\p{Cf}", "", each.text) for each in texts]


def opened(user, title):
    menu = user.menu("Figures")
    user.until(
        lambda: menu.aboutToShow.emit() and title in [each.text().replace("&", "") for each in menu.actions()]
    )
    dialog = user.choose(title).dialog()
    user.until(lambda: dialog.picture)
    return dialog


def saved(user, title, form, path):
    dialog = opened(user, title)
    dialog.formats.setCurrentIndex(
        next(at for at in range(4) if dialog.formats.itemText(at).startswith(form))
    )
    user.answer_dialogs(path).click(dialog.save)
    return path


@pytest.fixture
def talker(student):
    return student.paste("salt talking").click_text("talking")


def test_a_typed_suffix_chooses_the_format(talker, tmp_path):
    assert saved(talker, "Coloured Text…", "SVG", tmp_path / "text.png").read_bytes().startswith(b"\x89PNG")


def test_a_text_too_tall_for_a_slide_is_remarked_on(student):
    assert "too tall for a slide" in opened(student.paste("salt\n" * 50), "Coloured Text…").about.text()


def test_the_text_is_saved_at_the_current_step_with_its_ids(talker, tmp_path):
    dialog = opened(talker.press("Alt+Left", "Alt+Left"), "Coloured Text…")
    talker.click(dialog.ids, QPoint(6, dialog.ids.height() // 2))
    words = words_in(talker.settle().dialog().picture.svg)
    ids = talker.workspace.project.tokenizer.encode("salt talking", step=4).tolist()
    assert [word for word in words if word.isdigit()] == list(map(str, ids))
    assert "|".join(word for word in words[:-1] if not word.isdigit()) == "s|al|t</w>|t|al|k|ing|</w>"
    assert "step 4 of 6" in words[-1]
    talker.answer_dialogs(path := tmp_path / "text.svg").click(dialog.save)
    assert words_in(path.read_text("utf-8")) == words


@pytest.mark.parametrize(
    ("keys", "title", "expected"),
    [
        ([], "Merge Diagram…", {"1", "2", "3", "5", "6", "</w>"}),
        ([], "Merge Rounds…", {"start", "step 1", "step 6", "alk", "ing</w>"}),
        (["Ctrl+K"], "Family Tree…", {"t"}),
        (["Right", "Ctrl+K"], "Family Tree…", {"alk", "al", "a", "l", "k"}),
        ([], "Chart…", {"Tokens in the corpus", "Step", "Step 6: the corpus has 117 tokens"}),
        (["Right", "Ctrl+K", "Ctrl+4"], "Frequency Curve…", {"0", "10"}),
        (["Alt+1"], "Comparison…", {"alk", "Five words · classic"}),
        (["Alt+2"], "Measures Chart…", {"English", "Hindi"}),
        (["Alt+3"], "Size Chart…", {"Vocabulary size", "Bytes per token"}),
    ],
)
def test_each_figure_is_saved_as_svg_and_as_png(talker, tmp_path, keys, title, expected):
    svg = saved(talker.press(*keys), title, "SVG", tmp_path / "a.svg").read_text("utf-8")
    assert expected <= set(words_in(svg))
    image = QImage(saved(talker, title, "PNG", tmp_path / "a.png"))
    assert image.width() == 2 * int(ElementTree.fromstring(svg).get("width"))
    assert (
        len({image.pixel(x, y) for x in range(0, image.width(), 5) for y in range(0, image.height(), 5)}) > 5
    )


def test_the_charts_data_has_every_step(talker, tmp_path):
    def columns_of(measure):
        chart_reading(talker, measure)
        path = saved(talker, "Chart…", "CSV", tmp_path / f"{measure}.csv")
        headings, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert headings == ["Step", measure]
        return zip(*rows, strict=True)

    steps, counts = columns_of("Count of the merged pair")
    _, tokens = columns_of("Tokens in your text")
    assert "".join(steps) == "0123456" and counts == ("", "28", "22", "21", "14", "13", "12")
    assert tokens == ("13", "12", "11", "9", "8", "7", "6")


def test_the_histogram_of_lengths_is_a_figure(talker, tmp_path):
    talker.choose("Lengths Chart…")
    assert "open Lengths in the Corpus tab first" in talker.error()
    tab = talker.click_tab("Corpus").panel(PanelId.CORPUS)
    (rows := tmp_path / "rows.csv").write_text("text\nw\nw\nw w w\n")
    talker.click(tab.lengths_button).answer_dialogs(rows).click(tab.lengths.open)
    talker.type_in(tab.lengths.context, "4").press("Return")
    svg = saved(talker, "Lengths Chart…", "SVG", tmp_path / "a.svg").read_text("utf-8")
    assert {"Documents", "Tokens", "Longer than the context"} <= set(words_in(svg))
    data = saved(talker, "Lengths Chart…", "CSV", tmp_path / "a.csv").read_text("utf-8-sig")
    assert data.splitlines() == ["From tokens,To tokens,Documents", "2,2,2", "6,6,1"]


def test_the_stepping_page_has_a_frame_for_each_merge_of_the_word(talker, tmp_path):
    page = saved(talker, "Stepping Web Page…", "HTML", tmp_path / "word.html").read_text("utf-8")
    assert regex.findall(r"<strong>Step (\d+)", page) == list("012356")


def test_a_right_click_copies_svg_and_png(talker):
    chart = talker.window.panels.chart.view
    QApplication.sendEvent(chart, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(99, 99), QPoint()))
    menu = QApplication.activePopupWidget()
    (entry,) = (each for each in menu.actions() if each.text() == "Copy Chart")
    talker.click(menu, menu.actionGeometry(entry).center())
    copied = QGuiApplication.clipboard().mimeData()
    assert "Tokens in the corpus" in words_in(copied.data("image/svg+xml").data())
    assert not QImage.fromData(copied.data("image/png")).isNull()


def test_the_background_is_chosen_and_remembered(talker, tmp_path):
    dialog = opened(talker, "Merge Diagram…")
    talker.click(dialog.dark, QPoint(6, dialog.dark.height() // 2)).click(dialog.copy)
    assert QGuiApplication.clipboard().image().pixelColor(1, 1).name() == palette_of(True, False).surface
    dialog = opened(talker, "Chart…")
    assert dialog.dark.isChecked()
    talker.click(dialog.transparent, QPoint(6, dialog.transparent.height() // 2)).click(dialog.copy)
    assert QGuiApplication.clipboard().image().pixelColor(1, 1).alpha() == 0


def test_the_menu_says_what_a_figure_waits_for(student):
    menu = student.paste("x").press("Backspace").menu("Figures")
    menu.aboutToShow.emit()
    waiting = [each.text().replace("&", "") for each in menu.actions() if not each.isEnabled()]
    assert {
        "Coloured Text…  (type some text first)",
        "Comparison…  (open Compare's Splits tab first)",
    } <= set(waiting)


def test_a_corpus_is_never_written_over(user, tmp_path):
    (corpus := tmp_path / "corpus.csv").write_text(rows := "text\nthe cat sat\nthe cat ran\n", "utf-8")
    saved(user.drop(corpus).settle(), "Chart…", "CSV", corpus)
    assert "corpus.csv" in user.error() and corpus.read_text("utf-8") == rows


def test_other_scripts_are_drawn_without_a_complaint_from_qt(user):
    dialog = opened(user.paste("पानी 魚 🐟 مرحبا <b>&amp;"), "Coloured Text…")
    assert {"魚", "🐟"} <= set(words_in(dialog.picture.svg))
    dialog.reject()
