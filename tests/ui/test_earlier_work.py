"""Texts and autosaves outlive other windows, projects, lessons, full disks and damage to the state folder."""

import errno
import json
import os
import shutil
import sys
import tempfile
import time
from dataclasses import replace

import pytest
from driver import Driver
from PySide6.QtCore import QLockFile, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox
from support import trained

from bpe_explorer.core.base.job import finish
from bpe_explorer.lessons.reading import all_lessons
from bpe_explorer.project.bpex import project_file
from bpe_explorer.project.files import saving
from bpe_explorer.project.project import Project
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state import slot_locks
from bpe_explorer.ui.state.autosave_store import AutosaveStore
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer, SavedState
from bpe_explorer.ui.state.window_list import as_listed, from_listed


def train_on(user, corpus):
    QGuiApplication.clipboard().setText(corpus)
    return user.choose("Paste as Corpus")


def text_of(user):
    return user.window.state.text.text


def earlier_entries(user):
    menu = user.menu("Earlier Texts")
    menu.aboutToShow.emit()
    return {entry.text(): entry for entry in menu.actions() if entry.text()}


def corpora_of(user):
    """Goes round the list with Ctrl+Tab, and returns each corpus."""
    found = []
    for _ in list(user.window.state.tokenizers.all):
        found.append(user.workspace.project.corpus.text)
        user.press("Ctrl+Tab")
    return found


def autosave(user):
    user.window.state.autosave.keep_now()
    return user.settle()


def kill(user):
    user.window.state.close()
    user.window.hide()


def test_a_text_that_a_project_replaces_comes_back_after_a_restart(newcomer, true_launch, tmp_path):
    finish(saving.save(replace(trained("ab ab"), text="the project's"), tmp_path / "theirs.bpex"))
    mine = "R&D\r\n\x07<b>mine</b>"
    newcomer.paste(mine).drop(tmp_path / "theirs.bpex").settle()
    assert text_of(newcomer) == "the project's"
    assert "File → Earlier Texts" in newcomer.window.statusBar().currentMessage()
    newcomer.window.close()

    user = true_launch()
    earlier_entries(user)["R&&D ▯<b>mine</b>"].trigger()
    assert text_of(user.settle()) == mine
    assert list(earlier_entries(user)) == ["the project's", "R&&D ▯<b>mine</b>", "&Forget These Texts…"]


def test_older_texts_are_in_a_folder_and_only_the_user_deletes_them(newcomer, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for number in range(25):
        newcomer.window.state.earlier_texts.add(f"text {number}")
    folder = tmp_path / "state" / "earlier-texts"
    autosave(newcomer)
    (oldest,) = (file for file in folder.iterdir() if file.read_text("utf-8") == "text 0")
    earlier_entries(newcomer.answer_dialogs(oldest))["&Older Texts…"].trigger()
    assert text_of(newcomer.settle()) == "text 0"
    for button, files_left in ((QMessageBox.StandardButton.Cancel, 25), (QMessageBox.StandardButton.Yes, 0)):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, button=button: button)
        earlier_entries(newcomer)["&Forget These Texts…"].trigger()
        assert len(list(folder.iterdir())) == files_left


def test_projects_and_the_text_are_recovered_from_an_emptied_list(newcomer, true_launch, tmp_path):
    train_on(newcomer, "low lower").paste("my text").window.close()
    (tmp_path / "state" / "windows" / "1.json").write_bytes(b"")
    two_days_ago = time.time() - 48 * 3600
    for file in (tmp_path / "state" / "open").iterdir():
        os.utime(file, (two_days_ago, two_days_ago))
    user = true_launch()
    assert "2 autosaved tokenizers that could be recovered" in user.error()
    assert text_of(user) == "my text" and b"low lower" in corpora_of(user)


def test_files_that_are_deleted_under_the_window_are_written_again(newcomer, true_launch, tmp_path):
    train_on(train_on(newcomer, "one one"), "two two").window.close()
    user = true_launch()  # Only the tokenizer on show has been opened.
    # Windows lets nobody remove the lock that the window holds.
    shutil.rmtree(tmp_path / "state", ignore_errors=sys.platform == "win32")
    assert not (tmp_path / "state/open").exists()
    assert user.keys("x").window.close()
    user = true_launch()
    assert user.error() is None and {b"one one", b"two two"} < set(corpora_of(user))


@pytest.mark.parametrize("ending", ["killed", "left"])
def test_what_is_brought_to_a_lesson_is_back_once(
    newcomer, true_launch, qtbot, monkeypatch, tmp_path, ending
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (corpus := tmp_path / "mine.txt").write_text("my own words, my own words")
    autosave(newcomer.paste("at home")).window.lessons_menu.chosen.emit(all_lessons()[1])
    pupil = Driver(newcomer.window.stand_in, qtbot, monkeypatch).settle()
    assert pupil.drop(corpus).settle().error() is None
    assert pupil.workspace.project.name == "mine.txt"
    pupil.window.state.text.replacement_wanted.emit("in the lesson")
    pupil.click(pupil.window.guide.next)
    if ending == "killed":
        kill(autosave(pupil))
        kill(newcomer)
    else:
        pupil.window.guide.leave.click()
        newcomer.window.close()

    user = true_launch()
    titles = [opened.title for opened in user.window.state.tokenizers.all]
    assert titles == ["Five words · classic", "mine.txt · gpt4o"] and not list(scratch.iterdir())
    assert text_of(user) == "at home"
    assert list(earlier_entries(user)) == ["in the lesson", "&Forget These Texts…"]


def test_the_work_opens_when_no_lock_can_be_written(newcomer, true_launch, monkeypatch, tmp_path):
    class Unwritable(QLockFile):
        def tryLock(self, _):
            return False

        def removeStaleLockFile(self):
            return False

    kill(autosave(train_on(newcomer, "low lower").paste("my text")))
    with monkeypatch.context() as patch:
        patch.setattr(slot_locks, "QLockFile", Unwritable)
        user = true_launch()
        assert (user.workspace.project.corpus.text, text_of(user)) == (b"low lower", "my text")
        assert "the disk is full, or it is read-only" in autosave(user).error()
    assert user.window.close()  # There is room again.
    assert [path.name for path in (tmp_path / "state" / "windows").iterdir()] == ["1.json"]


def test_the_text_and_the_other_projects_are_kept_if_one_does_not_fit(newcomer, monkeypatch, tmp_path):
    write_project = project_file.write_project

    def write_if_it_fits(project, stream):
        if project.corpus.text == b"too large":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_project(project, stream)

    monkeypatch.setattr(project_file, "write_project", write_if_it_fits)
    autosave(train_on(newcomer, "too large").paste("my text"))
    assert "Your text is kept, but Pasted text · gpt4o is not" in newcomer.error()
    kill(newcomer)
    left = (store := AutosaveStore(tmp_path / "state")).take_over()
    store.release()
    assert (left.text, [each.title for each in left.tokenizers]) == ("my text", ["Five words · classic"])


def test_a_damaged_autosave_is_named_by_its_title_in_compare_too(newcomer, true_launch, tmp_path):
    train_on(newcomer, "low lower").window.close()
    listed = json.loads((tmp_path / "state" / "windows" / "1.json").read_text())
    (file := tmp_path / "state" / "open" / listed["works"][0]["file"]).write_bytes(b"junk")
    user = true_launch().click_tab("Compare").settle()
    assert user.error().startswith("Five words · classic could not be") and file.stem not in user.error()
    (aside,) = (tmp_path / "state").glob("unreadable-*")
    assert aside.name in user.error() and aside.read_bytes() == b"junk" and not file.exists()
    assert user.panel(PanelId.COMPARE).rows.list.findItems("Five words", Qt.MatchFlag.MatchContains) == []


@pytest.mark.parametrize("is_after_a_launch", [False, True])
def test_an_entry_gives_way_only_to_what_holds_all_that_it_does(tmp_path, is_after_a_launch):
    def gives_way(old, new):
        if is_after_a_launch:
            old = from_listed(as_listed(old, tmp_path / "a.bpex", ""), tmp_path)
        return old.gives_way_to(new)

    def opened_from(folder, **corpus):
        project = Project.of("tokenizer.json", work.tokenizer, **corpus)
        return OpenTokenizer(project.name, replace(project, files=(tmp_path / folder / "tokenizer.json",)))

    work = trained("ab ab")
    assert gives_way(opened_from("a"), opened_from("a"))
    assert not gives_way(opened_from("a"), opened_from("b"))
    assert not gives_way(opened_from("a", corpus=work.corpus, stats=work.stats), opened_from("a"))
    saved = OpenTokenizer("work", work, path=tmp_path / "work.bpex", saved=SavedState(work, ""), stamp=(1, 1))
    assert gives_way(saved, replace(saved)) and not gives_way(saved, replace(saved, stamp=(2, 2)))


def test_the_texts_that_the_first_release_kept_beside_tokenizers_are_not_lost(tmp_path):
    work = {"title": "a", "file": "a.bpex", "path": None, "stamp": [0, 0], "step": 0, "modified": False}
    listed = {"works": [work | {"text": "another window's"}], "current": 0, "text": "mine", "closed": True}
    (tmp_path / "windows").mkdir()
    (tmp_path / "windows" / "1.json").write_text(json.dumps(listed))
    left = (store := AutosaveStore(tmp_path)).take_over()
    store.release()
    assert (left.text, left.other_texts) == ("mine", ["another window's"])
