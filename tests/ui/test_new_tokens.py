"""Adding and renaming special tokens, and adding characters, through the window."""

from driver import rows_of
from PySide6.QtTest import QTest

import bpe_explorer
from bpe_explorer.ui.panel_id import PanelId


def test_special_tokens_are_added_renamed_from_the_vocabulary_and_undone(launch, model_files):
    user = launch(model_files["gpt2"])
    size = user.workspace.project.tokenizer.size
    dialog = user.paste("<|user|><|me|>").choose("Add Special Tokens…").dialog()
    assert not dialog.main_button.isEnabled()
    user.type_in(dialog.names, "<s>")
    assert "already" in dialog.notice.text() and not dialog.main_button.isEnabled()
    user.type_in(dialog.names, " <|user|> ").click(dialog.main_button)
    assert next(iter(user.boxes().tokens)) == size

    panel = user.click_tab("Vocabulary").panel(PanelId.VOCABULARY)
    user.type_in(panel.search, "<|user|>").click_row(panel.table, 0)
    (rename,) = (entry for entry in panel.table.actions() if "Rename" in entry.text())
    rename.trigger()
    dialog = user.dialog()
    assert dialog.token.currentText() == f"<|user|>  ({size})"
    user.type_in(dialog.name, "<|me|>").press("Return").type_in(panel.search, "<|me|>")
    assert rows_of(panel.table)[0][:2] == [str(size), "<|me|>"]
    assert list(user.click_tab("Text").boxes().tokens)[-1] == size
    assert next(iter(user.choose("Undo Change").boxes().tokens)) == size


def test_the_rename_dialog_grows_to_hold_its_explanation(launch, tmp_path):
    bpe_explorer.train(text="walk walk", merges=1).add_special_tokens("<a>").save(tmp_path / "model")
    (tmp_path / "model/chat_template.jinja").write_text("<a>")
    user = launch(tmp_path / "model")
    dialog = user.choose("Rename a Special Token…").dialog()
    user.until(dialog.isActiveWindow)
    user.type_in(dialog.name, "<the 'longest' name that anyone has given to a token>")
    assert "Change it by hand" in dialog.notice.text()
    assert dialog.notice.height() >= dialog.notice.heightForWidth(dialog.notice.width())
    dialog.reject()


def test_characters_are_added_when_the_box_is_ticked(launch, model_files, tmp_path):
    (corpus := tmp_path / "new.txt").write_text("ሰላም ሰላም ሰላም", "utf-8")
    user = launch(model_files["sentencepiece"])
    dialog = user.paste("ሰላም").choose("Extend from a Corpus…").dialog()
    user.answer_dialogs(corpus).click(dialog.choose).click(dialog.main_button)
    assert "extend with “Add new characters” ticked" in user.error()
    dialog = user.choose("Extend from a Corpus…").dialog()
    QTest.keyClick(dialog.add_characters, " ")
    user.click(dialog.choose).click(dialog.main_button)
    assert "Added 3 characters and 3 merges" in user.error() and len(user.boxes().tokens) == 1
