"""The Lengths page of the Corpus tab, used by clicks and keys."""

import json

from driver import on_chart, rows_of, said_in
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bpe_explorer.ui.corpus import lengths_page
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets.plotting import pg


def open_page(user):
    user.click_tab("Corpus").settle()
    tab = user.panel(PanelId.CORPUS)
    user.click(tab.lengths_button).settle()
    return tab.lengths


def open_rows(user, page, path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    user.answer_dialogs(path).click(page.open).settle()


def enter(user, box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.settle()


def test_a_context_is_read_as_in_compare_and_the_rows_that_it_cuts_are_marked(user, tmp_path):
    page = open_page(user)
    texts = ["7 " * 600, "the"]  # Each digit and each space is a token.
    open_rows(user, page, tmp_path / "rows.jsonl", [{"text": text} for text in texts])
    enter(user, page.context, "1k")
    assert "longer than the context of 1,000" in said_in(page.summary)
    assert [row[-1] for row in rows_of(page.table)] == ["200", ""]

    user.type_in(page.context, "1.1k").until(lambda: "context of 1,100" in said_in(page.summary))
    enter(user, page.context, "long")
    assert "'long' is not a context size" in said_in(page.summary)
    assert "longer than" not in said_in(page.summary)


def test_a_click_shows_a_row_with_its_cut_off(user, tmp_path):
    page = open_page(user)
    assert "1 document, with" in said_in(page.summary)
    texts = ["the", "<b>the island</b> " + "7 " * 30, "the the"]
    counts = [len(user.workspace.project.tokenizer.encode(text)) for text in texts]
    open_rows(user, page, tmp_path / "rows.jsonl", [{"text": text, "title": "x"} for text in texts])
    assert [row[1:3] for row in rows_of(page.table)] == [[str(at + 1), str(counts[at])] for at in (1, 2, 0)]

    enter(user, page.context, "20")
    assert "1 (33.3%) is longer than the context of 20" in said_in(page.summary)
    user.click_row(page.table, 0).settle()
    shown = said_in(page.document)
    assert "rows.jsonl, line 2 has" in said_in(page.document.title) and "<b>the" in shown
    assert f"The context of 20 ends here, and cuts off {counts[1] - 20} tokens." in shown

    user.until(lambda: page.chart.area and page.chart.area.plot)
    user.click(page.chart, on_chart(page.chart, page.chart.zoom.whole.boxes[-1].centre)).settle()
    assert said_in(page.document) == shown
    assert page.document.visibleRegion().boundingRect().height() == page.document.height()
    page.ensureWidgetVisible(page.chart)
    user.click(page.chart, on_chart(page.chart, page.chart.zoom.whole.boxes[0].centre)).settle()
    assert "line 2 " not in said_in(page.document.title) and "rows.jsonl, line" in said_in(
        page.document.title
    )

    enter(user, page.field, "title")
    assert "3 documents, with 3 tokens" in said_in(page.summary)
    enter(user, page.field, "title + title")
    assert "3 documents, with 6 tokens" in said_in(page.summary)
    enter(user, page.field, "lost")
    assert "Choose one of: text, title. Type its name in the Field box." in said_in(page.summary)
    user.click_link(page.summary, "Back").settle()
    assert "1 document, with" in said_in(page.summary)
    tab = user.panel(PanelId.CORPUS)
    user.click(tab.lengths_button)
    assert tab.view.isVisible() and not page.isVisible()


def test_the_cut_off_and_the_loss_are_in_sight_however_many_lines_come_first(user, tmp_path):
    page = open_page(user)
    open_rows(user, page, tmp_path / "rows.jsonl", [{"text": "a\n" * 200}])
    enter(user, page.context, "300")
    user.click_row(page.table, 0).settle().settle()
    view = page.document
    assert "has 400 tokens. It loses 100 (25.0%)." in said_in(view.title)
    assert view.title.visibleRegion().boundingRect().height() == view.title.height()
    cut_off = view.cursorRect(view.document().find("ends here"))
    assert view.viewport().visibleRegion().boundingRect().contains(cut_off)


def test_the_page_has_the_window_to_itself_while_it_is_on_show(user):
    questions = user.window.places.docks.questions
    page = open_page(user)
    user.settle()
    assert not questions.isVisible() and page.verticalScrollBar().maximum() == 0
    assert not user.click_tab("Compare").click_tab("Corpus").window.places.docks.questions.isVisible()
    user.click_tab("Text")
    assert questions.isVisible() and user.editor.isVisible()
    user.click_tab("Corpus")
    assert not questions.isVisible()
    user.click(user.panel(PanelId.CORPUS).lengths_button)
    assert questions.isVisible()


def test_a_count_can_be_stopped_and_a_row_that_is_no_conversation_is_named(user, tmp_path, monkeypatch):
    def without_end(counting, corpus):
        while True:
            yield None

    page = open_page(user)
    open_rows(user, page, tmp_path / "chats.jsonl", [{"messages": [{"role": "user", "content": "Hi"}]}, {}])
    assert "1 row with no conversation under “messages”, on line 2" in said_in(page.summary)
    user.click_row(page.table, 0).settle()
    assert "<|im_start|>user" in said_in(page.document)

    with monkeypatch.context() as patch:
        patch.setattr(lengths_page, "count_lengths", without_end)
        page.specials.setFocus()
        QTest.keyClick(page.specials, Qt.Key.Key_Space)
        assert page.is_counting
        QTest.keyClick(page.specials, Qt.Key.Key_Escape)
        assert "The counting was stopped." in said_in(page.summary)
        user.settle()
    user.click_link(page.summary, "again").settle()
    assert len(rows_of(page.table)) == 1


def test_on_a_log_scale_each_bar_is_painted_at_its_length(user, tmp_path):
    page = open_page(user)
    open_rows(user, page, tmp_path / "rows.jsonl", [{"text": " the" * count} for count in (3, 11, 12, 900)])
    user.until(lambda: page.chart.area and page.chart.area.plot)
    area = user.settle().panel(PanelId.CORPUS).lengths.chart.area
    (bars,) = (item for item in area.scene().items() if isinstance(item, pg.BarGraphItem))
    painted = bars.sceneBoundingRect()
    assert area.plot.x.is_log
    assert abs(painted.left() - area.pixel_of(3)) < 4 and abs(painted.right() - area.pixel_of(901)) < 4
