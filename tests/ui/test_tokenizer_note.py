"""The notes on a tokenizer stay beside its ids."""

from class_folders import Transformers, config_of, files_of, write_folder
from PySide6.QtCore import Qt


def test_the_note_is_on_show_for_as_long_as_its_tokenizer_is(user, tmp_path):
    panel = user.window.panels.text
    assert not panel.note.isVisible()
    user.drop(write_folder(tmp_path / "model", files_of("llama"), config_of("<b>Odd"))).settle()
    user.paste("the cat").click(panel.show_ids)
    assert panel.note.isVisible()
    assert panel.note.textFormat() == Qt.TextFormat.PlainText
    assert "'<b>OddTokenizer', which BPE Explorer does not follow" in panel.note.text()
    assert panel.note.height() >= panel.note.heightForWidth(panel.note.width())
    user.choose("Five words")
    assert not panel.note.isVisible()
    user.press("Ctrl+Shift+Tab")
    assert panel.note.isVisible()


def test_the_picker_opens_a_model_as_its_folder(user, tmp_path):
    folder = write_folder(tmp_path / "model", files_of("sentencepiece.bpe.model"), config_of("XLMRoberta"))
    picker = user.choose("Open a Model's Tokenizer…").dialog()
    user.until(picker.isActiveWindow)
    user.answer_dialogs(folder).click(picker.add_folder)
    user.type_in(picker.search, "sentencepiece.bpe").press("Return")
    ids = user.workspace.project.tokenizer.encode("the cat", template=True).tolist()
    assert ids == Transformers(folder).encode("the cat", True, True)
    assert not user.window.panels.text.note.isVisible()
