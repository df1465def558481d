import threading

import pytest
from driver import LEFT, rows_of, said_in
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from support import FIVE_WORDS, lines_of

from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.window.panel_row import Area


def asked(user, title):
    """Opens the Token tab, or a section of the Why tab, and returns its panel."""
    click = user.click_tab if title == "Token" else user.click_section
    return click(title).panel(user.window.places.tabs[Area.QUESTIONS].current)


def test_a_words_life_is_a_strip_to_click_through(student):
    life = student.click_text("walking").window.panels.why.changing_steps
    assert life.steps == [0, 1, 2, 3, 5, 6]
    student.click(life, life.boxes()[3].center().toPoint())
    assert student.painted().startswith("w|al|k|ing|</w>|")
    life.setFocus()
    assert student.press("Right").workspace.step == 5


def test_marking_a_split_explains_it_and_the_fix_gives_it(student):
    panel = asked(student.click_text("walking"), "Why not another")
    assert panel.typed.text() == "w|alk|ing"
    student.click(panel.picker, QPoint(panel.picker.places[1], 20))
    assert panel.typed.text() == "walk|ing"
    assert "walk is not in the vocabulary" in said_in(panel.answer)
    student.click_link(panel.answer, "Do it in a fork")
    assert student.painted().startswith("walk|ing</w>|")
    assert "This is how it splits." in said_in(panel.answer)
    assert student.choose("Undo Change").painted().startswith("w|alk|ing</w>|")


def test_a_typed_split_offers_its_step_or_is_refused(student):
    panel = asked(student.click_text("walking"), "Why not another")
    student.type_in(panel.typed, "w|a|l|k|in|g|</w>").click_link(panel.answer, "Go there")
    assert student.workspace.step == 1
    student.type_in(panel.typed, "walk|in")
    assert "spells “walkin”" in said_in(panel.answer)


def test_contexts_show_where_the_variants_part(user):
    said = said_in(asked(user.click_text("bookshelf"), "Contexts"))
    assert "No space before b | ook" in said and "· + b (step 12) does not fire" in said


def test_a_story_from_the_merge_table(student):
    table, story = student.window.panels.merges.table, student.panel(PanelId.STORY)
    student.click_row(table, 1).press("Return")
    assert story.isVisible()
    said = said_in(story.origin)
    assert "won with a count of 22, and no tie" in said and "Runners-up: a + l (21)" in said
    assert "s ing ing </w> 20 91%" in said
    assert "take 12 of its 22 occurrences and leave 10" in said
    assert story.curve.readout.text() == "Step 2: 22 times"
    assert "Five words:" in said_in(story.lines)
    (part,) = (node for node in story.tree.nodes if node.text == "in")
    student.click(story.tree, part.box.center().toPoint())
    assert "won with a count of 28" in said_in(story.origin)


def test_a_story_says_that_the_corpus_has_moved_and_finds_it(launch, tmp_path):
    (path := tmp_path / "words.txt").write_text(lines_of(FIVE_WORDS))
    user = launch(path)
    story = asked(user.click_row(user.window.panels.merges.table, 0), "Token")
    assert "words.txt:12 s in ging" in said_in(story.lines)
    moved = path.rename(tmp_path / "moved.txt")
    user.click_row(user.window.panels.merges.table, 1)
    assert "words.txt has moved, or is gone" in said_in(story.lines)
    user.answer_dialogs(moved).click_link(story.lines, "Find it…")
    assert "moved.txt:12 s ing ing" in said_in(story.lines) and "has moved" not in said_in(story.lines)
    moved.write_text("other words")
    user.click_row(user.window.panels.merges.table, 0)
    assert "moved.txt has changed since it was read" in said_in(story.lines)


def test_the_vocabulary_is_searched_filtered_and_sorted(student):
    panel = student.panel(PanelId.VOCABULARY)
    student.press("Ctrl+Shift+F")
    assert panel.summary.text().strip() == "18 tokens"
    student.type_in(panel.search, "/^in/")
    assert [row[1] for row in rows_of(panel.table)] == ["in", "ing", "ing</w>"]
    header = panel.table.horizontalHeader()
    student.click(header.viewport(), QPoint(header.sectionViewportPosition(4) + 9, 9))
    assert [row[1:5] for row in rows_of(panel.table)] == [
        ["ing</w>", "3", "6", "12"],
        ["ing", "3", "2", "10"],
        ["in", "2", "1", "6"],
    ]
    assert "won with a count of 12" in said_in(student.click_row(panel.table, 0).panel(PanelId.STORY).origin)
    student.type_in(panel.search, "")
    QTest.keyClicks(panel.trait, "Unused")
    student.settle()
    assert [row[1] for row in rows_of(panel.table)] == ["<unk>", "g", "i", "k", "l", "n"]
    student.type_in(panel.search, "/(/")
    assert "not a valid regular expression" in (panel.table.placeholder)


def test_costs_add_up_to_the_editors_count_and_lead_to_the_word(student):
    panel = asked(student, "Costs")
    assert panel.bar.parts == {"pieces": 4, "vocabulary": 9, "merge order": 0}
    assert student.window.panels.text.counts.text().startswith("13 tokens")
    student.click_link(panel.words, "why")
    assert student.window.panels.why.isVisible() and "walz" in student.window.panels.why.title.text()


@pytest.mark.parametrize("tab", ["Why not another", "Contexts", "Token", "Costs"])
def test_the_users_text_stays_text_and_no_encoding_is_on_the_gui_thread(user, tab, monkeypatch):
    threads, replay = set(), MergeList.replay
    monkeypatch.setattr(
        MergeList, "replay", lambda *given: threads.add(threading.get_ident()) or replay(*given)
    )
    user.paste("<b>&amp;</b> <b>&amp;</b> <b>&amp;</b>").choose("Paste as Corpus")
    panel = asked(user.click_text("<"), tab)
    if tab == "Why not another":
        user.type_in(panel.typed, "<b|>&amp;</b>")
    view = {"Why not another": "answer", "Token": "lines", "Costs": "words"}.get(tab)
    assert "<b" in said_in(getattr(panel, view) if view else panel).replace(" | ", "")
    assert threads and threading.get_ident() not in threads


@pytest.mark.parametrize("name", ["bert", "t5"])
def test_a_tokenizer_without_merges_answers_what_it_can(user, model_files, name):
    user.drop(model_files[name]).settle()
    assert "has no merges" in said_in(asked(user, "Why not another").answer)
    assert "In capitals" in said_in(asked(user, "Contexts"))
    assert sum(asked(user, "Costs").bar.parts.values()) == len(user.boxes().tokens)
    QTest.mouseClick(user.editor.viewport(), LEFT, pos=user.cell_at(1).box.center().toPoint())
    assert "id " in said_in(asked(user, "Token").origin)
    assert not user.entry("Force a Merge…").isEnabled() and not user.error()
