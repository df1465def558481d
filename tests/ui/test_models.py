"""Published tokenizers in the window."""

import shutil

import pytest
from driver import chart_reading, rows_of
from model_files import RANKS, write_snapshot
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox
from references import HuggingFace, family_json
from support import sample_text

import bpe_explorer
from bpe_explorer.project.hub.caches import hub_cache
from bpe_explorer.ui.panel_id import PanelId


def titles(user):
    return [user.window.panels.switcher.itemText(row) for row in range(user.window.panels.switcher.count())]


def copied_ids(user):
    user.window.activateWindow()
    user.choose("Copy Ids")
    return list(map(int, QGuiApplication.clipboard().text().split()))


def test_a_dropped_folder_gives_its_librarys_ids_and_the_switches_follow_its_options(user, model_files):
    text, panel, theirs = "The sea<s> was calm", user.window.panels.text, HuggingFace(family_json("llama2"))
    user.paste(text).drop(model_files["llama2"].parent).settle()
    assert "is spelled in bytes" in user.window.panels.corpus.summary.toPlainText()
    assert copied_ids(user) == theirs.encode(text, specials=True)
    user.click(panel.template)
    assert copied_ids(user) == theirs.encode(text, specials=True, template=True)
    user.press("Ctrl+I")
    assert [token for _, _, token in panel.ids_view.shown()] == theirs.encode(text, True, True)
    assert panel.counts.text().startswith(f"{len(theirs.encode(text, True, True))} tokens")
    assert copied_ids(user.click(panel.specials).click(panel.template)) == theirs.encode(text)


def test_switching_keeps_the_text_and_each_step_and_so_does_the_next_launch(launch, model_files):
    first = launch(model_files["gpt2"], model_files["pair"], model_files["pair"].with_name("merges.txt"))
    first.until(lambda: len(titles(first)) == 3)
    first.settle().paste("my text").press("Ctrl+G", "7", "Return", "Ctrl+Shift+Tab")
    assert titles(first) == ["The island library · gpt4o", "gpt2", "pair/vocab.json"]
    assert (first.workspace.project.name, first.workspace.step) == ("gpt2", first.workspace.last_step)
    first.drop(model_files["gpt2"]).settle()
    assert len(titles(first)) == 3
    first.window.panels.text.template.setChecked(True)
    first.window.close()
    second = launch()
    assert second.window.panels.text.template.isChecked()
    second.window.panels.switcher.setFocus()
    second.press("Down")
    assert (second.workspace.project.name, second.workspace.step, second.window.state.text.text) == (
        "pair/vocab.json",
        7,
        "my text",
    )
    assert titles(second.press("Ctrl+W")) == ["The island library · gpt4o", "gpt2"]


def test_a_model_without_merges_says_why_its_controls_are_off(user, model_files):
    user.paste("unshelved").drop(model_files["bert"]).settle()
    window = user.window
    assert not window.panels.steps.slider.isEnabled()
    assert (
        window.panels.steps.toolTip()
        == window.panels.merges.table.placeholder
        == user.click_tab("Step").panel(PanelId.STEP).headline.toPlainText()
    )
    user.click_tab("Why")
    assert window.panels.steps.toolTip().startswith("WordPiece has no merges")
    assert "is the longest token that fits" in window.panels.why.sentences.toPlainText()
    user.drop(model_files["t5"]).settle()
    assert "The best splits" in window.panels.why.sentences.toPlainText()


def test_the_pipeline_follows_the_selection_and_keeps_text_as_text(user, model_files):
    user.paste("One <b>Café</b>").drop(model_files["bert"]).settle()
    user.click_tab("Pipeline").editor.setFocus()
    user.press("End", *["Shift+Left"] * 11)
    shown = user.panel(PanelId.PIPELINE).toPlainText().replace("\u200e", "")
    assert "Original\n<b>Café</b>\nNormalised\n<b>cafe</b>" in shown
    assert [word for word in shown.split("Ids")[1].split() if word.isdigit()] == list(
        map(str, HuggingFace(family_json("bert")).encode("<b>Café</b>"))
    )


def test_the_pipeline_never_mixes_one_tokenizers_template_with_anothers_tokens(user, model_files):
    user.click_tab("Pipeline").paste("a").drop(model_files["minbpe"]).settle()
    user.drop(model_files["bert"]).settle().click(user.window.panels.text.template).press("Ctrl+Shift+Tab")
    user.window.state.text.encoded.connect(
        user.workspace.selection_changed
    )  # a redraw before the new stages come
    assert "</s>" in user.press("Ctrl+Tab").panel(PanelId.PIPELINE).toPlainText()


def test_tokens_that_a_normaliser_made_of_one_character_share_its_place(user, model_files):
    user.paste("㎒").drop(model_files["t5"]).settle()
    left, _, width, _ = user.boxes().edges.T
    assert len(left) == len(HuggingFace(family_json("t5")).encode("㎒")) > 2
    assert (left[:-1] + width[:-1] <= left[1:]).all()


def test_merges_that_add_no_token_are_marked_and_can_be_skipped(user, tmp_path):
    vocab = '{"a": 0, "b": 1, "ab": 2, "ba": 3, "aba": 4, "bb": 5}'
    merges = '["a b", "b a", "ab a", "a ba", "b b"]'
    (tmp_path / "t.json").write_text(f'{{"model": {{"vocab": {vocab}, "merges": {merges}}}}}', "utf-8")
    merges = user.drop(tmp_path / "t.json").settle().window.panels.merges
    assert rows_of(merges.table)[2:4] == [["3", "ab+a", "aba", "4", ""], ["4", "a+ba", "aba", "4", "no"]]
    user.click(merges.only_new).press("Alt+Left")
    assert (user.workspace.step, [row[0] for row in rows_of(merges.table)]) == (3, ["1", "2", "3", "5"])
    assert user.press("Alt+Right").workspace.step == 5


def test_an_attached_corpus_gives_counts_and_is_saved_with_the_project(launch, model_files, tmp_path):
    (tmp_path / "corpus.txt").write_text(text := sample_text("library")[:5000], "utf-8")
    shutil.copy(model_files["gpt2"], tmp_path / "mine.json")
    user = launch(tmp_path / "mine.json")
    user.until(lambda: user.workspace.project.source)
    user.settle().answer_dialogs(tmp_path / "corpus.txt").click(user.window.panels.corpus.training.button)
    ratio = f"{len(text.encode()) / len(HuggingFace(family_json('gpt2')).encode(text, specials=True)):.2f}"
    assert chart_reading(user, "Bytes per token").endswith(f": {ratio} bytes per token")
    assert rows_of(user.window.panels.corpus.words.table)[0][0] == "·the"
    user.answer_dialogs(tmp_path / "work.bpex").choose("Save Project")
    (tmp_path / "mine.json").unlink()
    user.choose("Five words").drop(tmp_path / "work.bpex").settle()
    assert chart_reading(user, "Bytes per token").endswith(f": {ratio} bytes per token")


def test_unknown_ranks_ask_for_their_pattern(user, model_files):
    dialog = user.paste("hel").drop(model_files["ranks"]).settle().dialog()
    user.until(dialog.isActiveWindow)
    user.type_in(dialog.pattern.lineEdit(), "(").press("Return")
    assert "not a valid regular expression" in dialog.advice.text()
    user.type_in(dialog.pattern.lineEdit(), r"\w+").press("Return")
    assert copied_ids(user) == [257]


def test_a_models_config_is_named_and_not_trained_on(user, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    assert "a model's configuration" in user.drop(tmp_path / "config.json").settle().error()
    assert titles(user) == ["The island library · gpt4o"]


def test_the_export_dialog_names_its_tokenizer_and_calls_no_own_pattern_exact(user, tmp_path):
    for pattern, is_exact in (("gpt4", True), (r"\w+", False), (r"\w+|\s+", False)):
        path = tmp_path / f"{len(pattern)}.bpex"
        bpe_explorer.train(text="a tale, a tail", pattern=pattern, merges=3).save(path)
        user.drop(path)
        dialog = user.settle().choose("Export…").dialog()
        user.settle()
        assert dialog.windowTitle() == f"Export {titles(user)[-1]}"
        assert ("exactly" in dialog.notice.text()) == is_exact
        assert ("another regex engine" in dialog.notice.text()) != is_exact
        dialog.reject()


def test_the_export_dialog_says_what_cannot_be_written_and_asks_before_replacing(
    student, tmp_path, monkeypatch
):
    dialog = student.press("Alt+Left").choose("Export…").dialog()
    student.click(dialog.formats.button(2), QPoint(8, 8))
    assert ("only byte-level" in dialog.notice.text(), dialog.export.isEnabled()) == (True, False)
    (tmp_path / "tokenizer.json").write_text("mine")
    dialog.formats.button(1).click()
    for answer in ("Cancel", "Yes"):
        assert (tmp_path / "tokenizer.json").read_text("utf-8") == "mine"
        monkeypatch.setattr(
            QMessageBox, "exec", lambda _, answer=answer: getattr(QMessageBox.StandardButton, answer)
        )
        student.settle().answer_dialogs(tmp_path).click(dialog.export)
    assert bpe_explorer.load(tmp_path).last_step == 5


@pytest.fixture
def picker(user, hub):
    dialog = user.click(user.window.panels.steps.widgetForAction(user.window.files.models)).dialog()
    user.until(dialog.isActiveWindow)
    return dialog


def test_the_picker_downloads_on_a_click_and_never_otherwise(user, picker, hub):
    assert any("Claude's tokenizer is not published" in each.text() for each in picker.findChildren(QLabel))
    user.type_in(picker.search, "lab/gated")
    assert (hub.asked, picker.main_button.text()) == ([], "Download")
    user.click(picker.main_button)
    assert "is gated" in picker.status.text()
    user.type_in(picker.search, "lab/small").click(picker.main_button)
    assert (user.workspace.project.name, QApplication.activeModalWidget()) == ("lab/small", None)
    hub.asked.clear()
    again = user.choose("Open a Model's Tokenizer…").dialog()
    assert (again.list.currentItem().text(0), again.main_button.text()) == ("lab/small", "Open")
    user.click(again.main_button)
    assert hub.asked == []


def test_the_picker_says_what_the_cache_lacks_and_downloads_it(user, hub):
    write_snapshot(hub_cache(), "lab/small", {"tokenizer.json": hub.models["lab/small"]["tokenizer.json"]})
    picker = user.choose("Open a Model's Tokenizer…").dialog()
    assert "lacks this model's tokenizer_config.json" in picker.status.text()
    assert (picker.main_button.text(), hub.asked) == ("Open", [])
    user.click(picker.download_rest)
    assert user.workspace.project.tokenizer.details.config["bos_token"] == "<s>"
    assert not user.choose("Open a Model's Tokenizer…").dialog().download_rest.isVisible()


def test_the_picker_opens_the_encoding_that_was_chosen(user, picker, tmp_path):
    (tmp_path / "o200k_base.tiktoken").write_bytes(RANKS)
    user.answer_dialogs(tmp_path).click(picker.add_folder)
    user.type_in(picker.search, "harmony").press("Return")
    assert (user.workspace.project.name, user.workspace.project.source.pattern) == ("o200k_harmony",) * 2


def test_a_download_shows_progress_and_can_be_cancelled(user, picker):
    user.type_in(picker.search, "lab/slow")
    picker.main_button.click()
    user.until(lambda: picker.status.text().endswith("%"))
    user.click(picker.dismiss)
    assert (picker.status.text(), picker.isVisible()) == ("The download was cancelled.", True)


def test_the_picker_lists_a_folder_that_the_user_names(user, picker, model_files):
    user.answer_dialogs(model_files["gguf"].parent).click(picker.add_folder)
    user.type_in(picker.search, "llama.gg").press("Return")
    assert user.workspace.project.name == "llama.gguf"


def test_the_picker_opens_a_typed_path_without_asking_the_hub(user, picker, hub, model_files):
    user.type_in(picker.search, str(model_files["t5"].parent)).press("Return")
    assert (user.workspace.project.name, hub.asked) == ("t5", [])


def test_a_search_for_a_token_that_no_merge_makes_names_it(user, model_files):
    merges = user.drop(model_files["minbpe"]).settle().window.panels.merges
    user.type_in(merges.search, "id 300")
    assert merges.table.placeholder == "Id 300 is “<|end|>”, which no merge makes."
