import csv
import json
import shutil

import pytest
from driver import LEFT, chart_reading, on_chart, rows_of, said_in
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from bpe_explorer.compare import measures
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme


def compare(user, page):
    panel = user.click_tab("Compare").panel(PanelId.COMPARE)
    user.click_tab(page)
    return panel


def shown_rows(panel):
    found = {}
    for box, _, is_main in panel.splits.view.box_parts():
        found.setdefault(box.row, []).extend([box.label] * is_main)
    return ["|".join(labels) for labels in found.values()]


def table_of(view, most=10):
    return [[cell.removeprefix("\u200e") for cell in row] for row in rows_of(view, most)]


def add_files(user, panel, *paths):
    for path in paths:
        user.answer_dialogs(path).click(panel.held_out.add)
    user.settle()


def type_in_cell(user, view, row, column, text):
    user.click(view.viewport(), view.visualRect(view.model().index(row, column)).center())
    field = next(each for each in view.findChildren(QLineEdit) if each.isVisible())
    user.type_in(field, text).press("Return").settle()


@pytest.fixture
def held_out(tmp_path):
    for name, text in {"one.txt": "walking salt\n", "two.txt": "walk\nsinging\n", "empty.txt": ""}.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def test_the_tab_takes_the_window_and_gives_it_back(student):
    window = student.window
    before = window.panels.merges.size(), student.editor.size()
    panel = compare(student, "Splits")
    assert (
        not window.panels.merges.isVisible()
        and panel.isAncestorOf(student.editor)
        and student.editor.isVisible()
    )
    student.press("Ctrl+F")
    assert (window.panels.merges.size(), student.editor.size()) == before
    assert student.editor.isVisible() and not panel.isVisible()


def test_one_tokenizer_at_two_steps_and_a_click_explains(student):
    panel = compare(student.paste("walking"), "Splits")
    student.click_row(panel.rows.list, 1).type_in(panel.rows.parameters.boxes[0], "4").press("Return")
    assert shown_rows(panel) == ["w|alk|ing</w>", "w|al|k|ing|</w>"]
    view = panel.splits.view
    student.click(view.viewport(), view.spot_of(3).center().toPoint() + QPoint(2, 0))
    said = said_in(panel.splits.reasons)
    assert "joins al + k (step 5) closed this gap" in said and "are not joined yet. Step 5 joins them" in said
    student.click(view.viewport(), view.spot_of(1).center().toPoint())
    assert "w + alk occurs 11 times in the corpus" in said_in(panel.splits.reasons)
    student.press("Right")
    assert panel.splits.offset == 3
    student.press("Alt+Home")  # the row of the tokenizer on show follows the slider
    assert shown_rows(panel)[0] == "w|a|l|k|i|n|g|</w>"


def test_baselines_and_other_ways_join_the_rows(student):
    panel = compare(student.paste("walking salt"), "Splits")
    student.click_row(panel.rows.list, 1).choose("Remove Row").choose("All Three Baselines")
    student.choose("With Dynamic Merges").choose("Patches of a Fixed Size")
    by_symbol = "w|a|l|k|i|n|g|"
    assert shown_rows(panel) == [
        "w|alk|ing</w>|s|al|t</w>",
        "<unk>|salt",
        by_symbol + "·|s|a|l|t",
        by_symbol + "·|s|a|l|t",
        "walking|salt",
        "walk|ing·|salt",
    ]
    assert (
        student.window.panels.switcher.count() == 4
        and student.workspace.project.tokenizer.model.name == "BPE"
    )


def test_a_long_text_is_shown_a_stretch_at_a_time(student):
    panel = compare(student.paste("salt " * 500 + "walking"), "Splits")
    assert panel.splits.caption.text().startswith("Bytes 2,004 to 2,507 of 2,507.")
    student.choose("Earlier text")
    assert panel.splits.caption.text().startswith("Bytes 1,004 to 2,004")


def test_measures_start_with_the_languages_and_take_the_users_files(student, held_out):
    panel = compare(student, "Measures")
    page = panel.measures
    assert len(page.chart.bars) == 24 and page.measure.currentText() == "Relative cost"
    assert "language model" in page.caption.text()
    add_files(student, panel, held_out / "one.txt", held_out / "empty.txt", held_out / "two.txt")
    assert "empty.txt is empty" in student.error()
    assert table_of(page.table)[0][:7] == [
        "Five words · classic",
        "one.txt",
        "6",
        "2.17",
        "3.00",
        "0.0%",
        "0.00%",
    ]
    assert [bar.value for bar in page.chart.bars] == [13 / 6, 13 / 9, 13 / 6, 13 / 8]
    tips = [
        page.table.model().headerData(at, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
        for at in range(11)
    ]
    assert "α = 2.5" in tips[10] and "fertility" in tips[4] and "come back" in tips[8]
    QTest.keyClick(page.relative_to, Qt.Key.Key_Down)
    assert (
        page.problem.isVisible()
        and "two.txt has 2 lines of text and one.txt has 1" in page.problem.label.text()
    )


def test_a_file_dropped_on_the_measures_is_measured_not_trained_on(student, held_out):
    panel = compare(student, "Measures")
    (data := QMimeData()).setUrls([QUrl.fromLocalFile(str(held_out / "one.txt"))])
    where = panel.measures.table.mapTo(student.window, QPoint(50, 50))
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(where, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(student.window.windowHandle(), event)
    student.settle()
    assert (table_of(panel.measures.table)[0][1], student.workspace.project.name) == ("one.txt", "Five words")


def test_measuring_shows_progress_and_a_cancel_keeps_what_is_done(student, monkeypatch):
    def stuck(row, file, specials):
        while file.name == "Hindi" and is_stuck:
            yield None
        return (yield from real(row, file, specials))

    real, is_stuck = measures.measure, [True]
    monkeypatch.setattr(measures, "measure", stuck)
    panel = compare(student, "Splits")
    QTest.mouseClick(panel.tabs, LEFT, pos=panel.tabs.tabRect(1).center())
    student.until(
        lambda: len(panel.measures.table.sheet.rows) == 5 and panel.status.text().startswith("Comparing")
    )
    student.choose("Cancel Comparing")
    assert (len(panel.measures.table.sheet.rows), panel.status.text()) == (5, "")
    is_stuck.clear()
    student.click(panel.measures.problem.remedy)
    assert len(panel.measures.table.sheet.rows) == 24 and not panel.measures.problem.isVisible()


def test_measures_gives_one_figure_for_fairness(student, tmp_path):
    (tmp_path / "short.txt").write_text("walk")  # w|alk|</w>
    (tmp_path / "long.txt").write_text("walking singing")  # w|alk|ing</w> s|ing|ing</w>
    panel = compare(student, "Measures")
    add_files(student, panel, tmp_path / "short.txt", tmp_path / "long.txt")
    assert not panel.measures.fairness.isVisible()
    QTest.keyClicks(panel.measures.relative_to, "short")
    assert panel.measures.fairness.isVisible()
    assert "cheapest: 2.00× Five words" in " ".join(panel.measures.fairness.text().split())
    assert "long.txt takes 2.00× the tokens of short.txt." in panel.measures.fairness.toolTip()


def test_dragging_in_the_size_chart_reads_each_file_at_that_size(student, held_out):
    panel = compare(student, "Size")
    add_files(student, panel, held_out / "one.txt")
    page = panel.sizes
    assert [row[:2] for row in table_of(page.table)] == [["Five words (training)", "117"], ["one.txt", "6"]]
    student.click(page.chart, on_chart(page.chart, 12))
    assert (page.vocabulary_size.value(), table_of(page.table)[1][1]) == (12, "13")
    assert "12 × 4,096 = 49,152 parameters, 98.3 KB" in page.embedding.text()


def test_size_lays_runs_over_each_other_named_by_what_sets_them_apart(student, held_out, launch):
    student.type_in(student.window.panels.corpus.form.merges, "3").press("Tab").press("Ctrl+N").settle()
    panel = compare(student, "Size")
    add_files(student, panel, held_out / "one.txt")
    page = panel.sizes
    student.type_in(page.vocabulary_size, "18").press("Return")
    names = ["Five words · classic, 18 tokens", "Five words · classic, 15 tokens"]  # <unk>, 11 symbols
    assert [curve.name for curve in page.chart.zoom.whole.curves] == names
    # walking singing is w|alk|ing</w> s|ing|ing</w> at step 6, and w|al|k|ing|</w> s|ing|ing|</w> at step 3.
    assert [row[:3] for row in table_of(page.table)] == [[names[0], "18", "6"], [names[1], "15", "9"]]
    QTest.keyClicks(page.text, "Each")
    assert [row[2] for row in table_of(page.table)] == ["117", "156"]  # Steps 4 to 6 save 14 + 13 + 12.
    QTest.keyClicks(page.tokenizer, "Five")
    student.settle()
    assert [row[0] for row in table_of(page.table)] == ["Five words (training)", "one.txt"]
    assert not page.text.isVisible()

    student.window.close()
    switcher = launch().settle().window.panels.switcher
    assert [switcher.itemText(row) for row in range(switcher.count())] == names


def test_two_vocabularies_and_their_export_keep_tokens_as_text(user, tmp_path):
    (corpus := tmp_path / "odd.txt").write_text("=SUM(A1) <b> " * 5)
    user.window.panels.corpus.form.preset.setCurrentText("subword-nmt")
    user.drop(corpus).settle()
    panel = compare(user, "Vocabularies")
    page = panel.vocabularies
    user.type_in(page.search, "<b>")
    assert [row[0] for row in rows_of(page.only_second.table)] == ["<b></w>"]
    user.answer_dialogs(tmp_path / "out.csv").choose("Save as CSV…")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        assert {"'=SUM(A1)</w>", "<b></w>"} <= {row[0] for row in csv.reader(stream)}
    user.choose("Copy as Markdown")
    assert "| &lt;b&gt;&lt;/w&gt; | second |" in QGuiApplication.clipboard().text()


def test_the_vocabularies_are_at_first_those_of_the_verdict(student, model_files):
    student.drop(model_files["gpt2"]).settle().drop(model_files["bert"]).settle()
    panel = compare(student.drop(model_files["t5"]).settle(), "Vocabularies")
    assert panel.verdict.first.count() > 2
    assert panel.vocabularies.first.currentText() == panel.verdict.first.currentText()
    assert panel.vocabularies.second.currentText() == panel.verdict.second.currentText()


def test_an_export_never_replaces_a_held_out_file(student, tmp_path):
    (table := tmp_path / "held.csv").write_text("text\nwalking\n")
    panel = compare(student, "Measures")
    add_files(student, panel, table)
    student.choose("Save as CSV…")
    assert table.read_text("utf-8") == "text\nwalking\n" and "one of the files" in student.error()


def names_of_cut_offs(user):
    key = user.window.panels.compare.content.cost.key
    return "".join(filter(str.isprintable, key.text))


def test_a_price_and_a_context_give_the_cost_and_a_mark_in_the_editor(student):
    panel = compare(student.paste("walking singing"), "Cost")
    table = panel.cost.table
    assert table_of(table)[0][1:5] == ["Type it…", "Type it…", "6", "–"]
    type_in_cell(student, table, 0, 1, "$2.50")
    type_in_cell(student, table, 0, 2, "4")
    assert table_of(table)[0][1:] == ["2.50", "4", "6", "0.000015", "150.0%", "9", "inging"]
    type_in_cell(student, table, 0, 1, "cheap")
    assert "is not a price" in panel.cost.problem.label.text() and table_of(table)[0][1] == "2.50"
    student.click_tab("Text").paste("salt salt salt")
    assert 6 in student.editor.cut_offs and names_of_cut_offs(student).endswith("Five words · classic")
    cell = student.cell_at(6).box
    mark = student.editor.viewport().grab().toImage().pixelColor(round(cell.left()), round(cell.center().y()))
    assert mark == theme.current().selected


def test_a_chat_goes_through_each_template_and_one_failure_stops_no_other(student, model_files, tmp_path):
    for name, template in {
        "good": "<s>{% for m in messages %}{{ m.content }};{% endfor %}",
        "bad": "{{ ''.__class__ }}",
    }.items():
        (folder := tmp_path / name).mkdir()
        shutil.copy(model_files["gpt2"], folder / "tokenizer.json")
        (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
        student.drop(folder).settle()
    panel = compare(student, "Chat")
    tick(student, panel, 0)  # With two tokenizers of the user's own, the sample starts unticked.
    page = panel.chat
    student.click(page.add).type_in(page.messages.editors[2].content, "<b>At nine.")
    assert [row[1] for row in table_of(page.table)] == ["ChatML, assumed", "its own", "failed"]
    assert page.messages.messages[2].role == "assistant"
    assert said_in(student.click_row(page.table, 1) and page.tokens).endswith("open?;<b>At·nine.;")
    assert "reaches for a Python object" in said_in(student.click_row(page.table, 2) and page.tokens)
    assert "ChatML is assumed" in said_in(student.click_row(page.table, 0) and page.tokens)


def test_the_comparison_is_back_after_a_launch(student, launch, held_out):
    panel = compare(student.paste("walking"), "Chat")
    student.type_in(panel.chat.messages.editors[0].content, "Mine, with a comma").choose("WordPiece").choose(
        "With BPE-Dropout"
    )
    type_in_cell(student, compare(student, "Cost").cost.table, 0, 1, "3")
    add_files(student, compare(student, "Measures"), held_out / "one.txt")
    before = table_of(panel.measures.table)
    student.window.close()
    again = launch()
    assert again.window.panels.merges.isVisible()
    panel = compare(again, "Measures")
    assert len(before) == 4 and table_of(panel.measures.table) == before
    assert table_of(compare(again, "Cost").cost.table)[0][1] == "3.00"
    assert panel.chat.messages.messages[0].content == "Mine, with a comma"


def test_a_closed_tokenizer_takes_its_rows_with_it(student, model_files):
    panel = compare(student.drop(model_files["gpt2"]).settle(), "Splits")
    student.choose("With BPE-Dropout")
    assert len(shown_rows(panel)) == 3
    student.press("Ctrl+W")
    assert len(shown_rows(panel)) == panel.rows.list.count() == 1


def train(user, model):
    user.window.panels.corpus.form.model.setCurrentText(model)
    return user.click(user.window.panels.corpus.training.button)


def test_wordpiece_steps_by_longest_match_with_its_scores_in_the_table(student):
    window = student.window
    student.type_in(window.panels.corpus.form.vocabulary_size, "24").press("Tab")
    train(student.paste("walking"), "WordPiece")
    assert window.panels.switcher.count() == 2 and student.painted() == "wa|##lk|##i|##n|##g"
    assert rows_of(window.panels.merges.table)[0] == ["1", "##l+##k", "##lk", "13", "", "0.048"]
    student.press("Alt+Home")
    assert student.painted() == "w|##a|##l|##k|##i|##n|##g"
    assert "is a token only from step 1 on" in said_in(window.panels.why.sentences)
    student.press("Alt+Down", "Alt+Down")
    assert chart_reading(student, "Tokens in your text") == "Step 3: your text has 5 tokens"
    student.press("Alt+Home", "Alt+Right")
    assert chart_reading(student, "Score of the merged pair") == "Step 1: the pair's score is 0.0476"
    student.click_row(window.panels.merges.table, 0).press("Ctrl+4")
    assert "the best score: 13 / (21 × 13) = 0.0476" in said_in(student.panel(PanelId.STORY).origin)


def test_supermerges_are_marked_in_the_table_and_the_diagram(user):
    window = train(user.paste("It was on the"), "BoundlessBPE").window
    user.click_tab("Why").type_in(window.panels.merges.search, " on the").click_text("the")
    window.panels.merges.search.setFocus()
    first_row = rows_of(user.press("F7").window.panels.merges.table)[0]  # Only a wide table has every column.
    assert first_row[1:3] == ["·on+·the", "·on·the"] and first_row[-1] == "super"
    user.press("F7")
    assert any(bracket.text.startswith("super ") for bracket in window.panels.why.diagram.brackets)


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("Words", "no part of a word is a token"),
        ("Characters", "Each character is a token"),
        ("Bytes", "Each byte is a token"),
        ("Unigram", "The best splits"),
    ],
)
def test_each_model_is_explained_in_its_own_terms(user, model, said):
    window = train(user.paste("unwalked"), model).window
    assert said in said_in(window.panels.why.summary) + said_in(window.panels.why.sentences)
    for page in range(2, 7):
        assert not user.press(f"Ctrl+{page}").error()


def test_a_model_without_steps_stays_beside_the_same_at_another_size(user):
    switcher, form = user.window.panels.switcher, user.window.panels.corpus.form
    for size in ("400", "300", "300"):
        train(user.type_in(form.vocabulary_size, size).press("Tab"), "Unigram")
    form.min_count.setValue(3)
    train(user, "Unigram")
    assert [switcher.itemText(row).partition(" · ")[2] for row in range(switcher.count())] == [
        "gpt4o",
        "Unigram 400",
        "Unigram 300",
        "Unigram 300, minimum count 3",
    ]


def listed(panel):
    return [panel.rows.list.item(row).text() for row in range(panel.rows.list.count())]


def test_a_reopened_tokenizer_brings_its_rows_back(student, model_files):
    panel = compare(student.drop(model_files["gpt2"]).settle(), "Splits")
    student.choose("At Another Step").type_in(panel.rows.parameters.boxes[0], "7").press("Return")
    before = listed(student.choose("With BPE-Dropout").choose("Patches at Spaces") and panel)
    assert len(before) == 5 and before[2] == "gpt2 at step 7"
    assert len(listed(student.press("Ctrl+W") and panel)) == 2
    assert listed(student.press("Ctrl+Shift+T") and panel) == before


def test_the_cut_off_is_marked_after_a_launch_without_a_visit_to_its_page(student, launch):
    type_in_cell(student, compare(student.paste("walking singing"), "Cost").cost.table, 0, 2, "4")
    student.window.close()
    again = launch().settle()
    assert 9 in again.editor.cut_offs  # w|alk|ing s|ing|ing
    assert names_of_cut_offs(again).endswith("Five words · classic")
    assert again.editor.isVisible() and again.window.panels.merges.isVisible()
    type_in_cell(again, compare(again, "Cost").cost.table, 0, 2, "")
    again.window.close()
    assert not launch().settle().window.panels.compare.is_built


def test_the_names_of_the_cut_offs_cover_no_text(student):
    panel = compare(student.paste("walking singing " * 200), "Cost")
    student.click_row(panel.rows.list, 1).type_in(panel.rows.parameters.boxes[0], "0").press("Return")
    type_in_cell(student, panel.cost.table, 0, 2, "4")
    student.click_tab("Text").editor.setFocus()
    key, viewport = panel.cost.key, student.press("Ctrl+Home").editor.viewport()
    assert sorted(student.editor.cut_offs) == [4, 9]  # w|a|l|k|i, and w|alk|ing s|ing
    said = names_of_cut_offs(student)
    assert said.endswith("in order: Five words · classic at step 0; Five words · classic")
    assert key.isVisible() and not key.geometry().intersects(viewport.geometry())
    picture, below = viewport.grab().toImage(), round(student.cell_at(4).box.bottom()) + 1
    lower = {
        picture.pixelColor(x, y).name() for x in range(picture.width()) for y in range(below, below + 60)
    }
    assert not lower & {"#c2570a", "#ffb35c"}
    student.paste("w")
    assert not key.isVisible()


def test_figures_that_gain_by_lost_text_are_marked_in_the_table_and_the_chart(student, held_out):
    (held_out / "known.txt").write_text("walk salt\n")
    panel = compare(train(student, "Words"), "Measures")
    add_files(student, panel, held_out / "known.txt", held_out / "one.txt")
    page = panel.measures
    # Of "walking salt", the corpus has only the second word.
    assert [row[2:5] for row in table_of(page.table)[1::2]] == [
        ["2", "5.00", "1.00"],
        ["† 2", "† 6.50", "† 1.00"],
    ]
    assert [bar.is_lossy for bar in page.chart.bars] == [False, False, False, True]
    assert page.caption.text().startswith("† Loses text")
    QTest.keyClicks(page.measure, "Unknown")
    assert [(bar.text, bar.is_lossy) for bar in page.chart.bars][3] == ("50.00%", False)


def test_the_unknown_tokens_story_and_costs_name_the_words_that_are_lost(student):
    student.window.panels.corpus.form.min_count.setValue(7)  # "paint" occurs 6 times, and "talking" twice
    train(student.paste("paint walk zebra zebra"), "Words")
    student.click_text("paint").click_tab("Token")
    assert "Found in 2 words paint 6 75% talking 2 25%" in said_in(student.panel(PanelId.STORY).origin)
    said = said_in(student.click_section("Costs") and student.panel(PanelId.COSTS).words)
    assert said.startswith("3 of 4 tokens are unknown") and "2 zebra why 1 paint why" in said
    assert "no tokens" not in said and student.panel(PanelId.COSTS).bar.parts == {
        "pieces": 4,
        "vocabulary": 0,
    }


def test_a_wordpiece_story_puts_no_marker_on_the_start_of_a_word(student):
    student.type_in(student.window.panels.corpus.form.vocabulary_size, "24").press("Tab")
    train(student.paste("walk"), "WordPiece").press("Alt+Home")
    student.click_text("l").click_tab("Token")
    said = said_in(student.panel(PanelId.STORY).origin).replace(" ", "")
    assert "3wordswa##l##k1152%sa##l##t838%ta##l##king210%" in said


def test_next_pairs_is_headed_by_what_its_bars_show(student):
    student.type_in(student.window.panels.corpus.form.vocabulary_size, "24").press("Tab")
    train(student, "WordPiece")
    panel = student.press("Alt+Home").click_tab("Step").panel(PanelId.STEP)
    table = panel.count.table
    assert table.model().headerData(1, Qt.Orientation.Horizontal) == "Score"
    assert rows_of(table)[0] == ["##l+##k", "0.0476"]
    assert "13 ÷ (21 × 13) = 0.0476" in said_in(panel.pick.reasons)
    student.press("Ctrl+Tab")
    assert table.model().headerData(1, Qt.Orientation.Horizontal) == "Count"


def tick(user, panel, row):
    rows = panel.rows.list
    rows.scrollToItem(rows.item(row))
    box = rows.visualItemRect(rows.item(row))
    return user.click(rows.viewport(), QPoint(box.left() + 12, box.center().y()))


def colours_of(panel):
    items = map(panel.rows.list.item, range(panel.rows.list.count()))
    return {
        item.text(): item.icon().pixmap(16).toImage().pixelColor(8, 8).name()
        for item in items
        if item.checkState() == Qt.CheckState.Checked
    }


def test_ticked_rows_have_colours_of_their_own_and_keep_them(student, launch, model_files):
    panel = compare(student.drop(model_files["gpt2"]).settle(), "Splits")
    for _ in range(13):
        student.choose("Patches at Spaces")
    assert len(set(colours_of(panel).values())) == 15
    for row in range(2, 7):
        tick(student, panel, row)
    before = colours_of(student.choose("Patches of a Fixed Size") and panel)
    after = colours_of(tick(student, panel, 2) and panel)
    assert before.items() < after.items() and len(set(after.values())) == 12
    del after["gpt2"]
    assert colours_of(student.press("Ctrl+W") and panel) == after
    student.window.close()
    assert colours_of(compare(launch(), "Splits")) == after


def test_start_and_end_tokens_are_counted_until_unticked(student, model_files):
    page = compare(student.paste("a").drop(model_files["bert"]).settle(), "Cost").cost
    assert page.template.text() == "Count start and end tokens"
    assert table_of(page.table)[1][3] == "3"  # [CLS] a [SEP]
    assert (
        table_of(student.click(page.template, QPoint(8, page.template.height() // 2)) and page.table)[1][3]
        == "1"
    )


def test_a_missing_supermerges_count_is_given_as_a_bound(user, tmp_path):
    (corpus := tmp_path / "pairs.txt").write_text(
        " a b.\n" * 3
    )  # every pair occurs 3 times, and " b a" never
    user.window.panels.corpus.form.model.setCurrentText("BoundlessBPE")
    splits = compare(user.paste(" b a").drop(corpus).settle(), "Splits").splits
    user.click(splits.view.viewport(), splits.view.spot_of(2).center().toPoint())
    assert "has this pair at most 3 times, or it would have beaten" in said_in(splits.reasons)


def test_choosing_wordpiece_brings_up_the_minimum_count_with_its_advice(user):
    form = user.window.panels.corpus.form
    assert not form.min_count.isVisible() and not form.advice.isVisible()
    QTest.keyClick(form.model, Qt.Key.Key_Down)
    assert user.settle() and form.min_count.isVisible() and form.advice.isVisible()
    assert form.advice.text() == "Raise this to learn common words"
    assert user.click(form.advanced).window.height() == 720 and form.advice.isVisible()
    user.click(form.advanced)
    QTest.keyClick(form.model, Qt.Key.Key_Down)
    assert not form.min_count.isVisible() and not form.advice.isVisible()


def test_a_search_for_super_lists_the_supermerges(user, tmp_path):
    (corpus := tmp_path / "pairs.txt").write_text(" a b.\n" * 3)
    user.window.panels.corpus.form.model.setCurrentText("BoundlessBPE")
    merges = user.drop(corpus).settle().window.panels.merges
    user.type_in(merges.search, "super")
    assert [row[1] for row in rows_of(merges.table)] == ["·a+·b"]


def test_an_unticked_row_has_its_plain_name_after_a_launch(student, launch, model_files):
    panel = compare(student.drop(model_files["gpt2"]).settle(), "Splits")
    tick(student, panel, 0).window.close()
    panel = compare(again := launch(), "Splits")
    assert listed(panel) == ["Five words · classic", "gpt2"]
    again.click_row(panel.rows.list, 0)
    assert panel.rows.about.text() == "Tick this tokenizer to open it."
    assert len(shown_rows(tick(again, panel, 0) and panel)) == 2 and not panel.rows.about.isVisible()


def test_the_cost_table_takes_the_room_that_its_rows_need(student):
    table = compare(student, "Cost").cost.table
    for _ in range(10):
        student.choose("Patches at Spaces")
    assert table.viewport().rect().contains(table.visualRect(table.model().index(11, 0)))
    assert not table.verticalScrollBar().isVisible()
    for _ in range(15):
        student.choose("Patches at Spaces")
    assert student.editor.height() > 100
