from driver import rows_of, said_in
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDoubleSpinBox

from bpe_explorer.corpus import memory
from bpe_explorer.ui.panel_id import PanelId


def words(user):
    return {row[0].replace("|", ""): row[1] for row in rows_of(user.window.panels.corpus.words.table)}


def pick(user, box, title):
    QTest.keyClicks(box, title)
    return user.settle()


def test_a_table_with_several_fields_asks_which_with_a_preview(user, tmp_path):
    (path := tmp_path / "a.csv").write_text("en;de\n<b>water</b>;Wasser\nfire;Feuer\n")
    dialog = user.drop(path).settle().dialog()
    assert "Choose one of: en, de" in dialog.notice.text()
    pick(user, dialog.fields.column, "en")
    assert said_in(dialog.fields.preview) == "a.csv:2 <b>water</b> a.csv:3 fire"
    assert words(user.click(dialog.main_button))["fire"] == "1"
    story = user.paste("fire").choose("The Token's Story").panel(PanelId.STORY)
    assert "a.csv:3 fir e" in said_in(story.lines)


def test_a_guessed_encoding_is_noted_and_can_be_overridden(user, tmp_path):
    (path := tmp_path / "a.txt").write_bytes("Près de la forêt, un café café".encode("cp1252"))
    assert "Windows-1252, which is a guess" in user.drop(path).settle().error()
    dialog = user.click(user.window.banner.remedy).dialog()
    assert dialog.fields.encoding.currentText() == "Automatic: Windows-1252 (a guess)"
    pick(user, dialog.fields.encoding, "K")
    assert "cafИ cafИ" in said_in(dialog.fields.preview)
    assert user.click(dialog.main_button).error() is None and len(user.window.state.tokenizers.all) == 2


def test_a_dropped_folder_trains_and_a_weight_is_tried_in_a_fork(user, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for name, data in {
        "texts/a.txt": b"ab\nab\nab",
        "texts/b.png": b"\x89PNG\r\n\x1a\n",
        "more.txt": b"cd\ncd",
    }.items():
        (tmp_path / name).write_bytes(data)
    assert "Skipped 1: texts/b.png: a PNG image" in user.drop(folder).settle().error()
    dialog = user.press("Ctrl+Shift+D").dialog()
    user.answer_dialogs(tmp_path / "more.txt").click(dialog.add_files)
    user.type_in(dialog.list.findChildren(QDoubleSpinBox)[-1], "2.5").click(dialog.uses["Train in a Fork"])
    assert [row[1::3] for row in rows_of(user.window.panels.merges.table)] == [
        ["c+d", "10"],
        ["a+b", "6"],
    ]
    assert "New tokens cd Lost tokens" in said_in(user.click_tab("What if").panel(PanelId.WHAT_IF).difference)


def test_a_corpus_that_would_not_fit_is_offered_a_sample(user, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 0)
    (path := tmp_path / "dna.txt").write_bytes(b"ACGT" * 1_500_000)
    dialog = user.drop(path).settle().dialog()
    assert "to train on whole" in dialog.notice.text()
    assert dialog.sampled.isChecked() and dialog.corpus.sample <= 2_000_000


def test_normalisers_become_part_of_the_tokenizer(user):
    form = user.window.panels.corpus.form
    pick(user.click(form.advanced), form.normal_form, "NFK")
    QTest.keyClick(form.lower_case, " ")
    assert user.press("Ctrl+T").paste(" ＴＨＥ").painted() == "·the"
