"""Parity-aware BPE in the window."""

from driver import rows_of, said_in
from PySide6.QtTest import QTest
from support import lines_of

from bpe_explorer.ui.panel_id import PanelId


def test_sources_become_languages_that_choose_the_merges(user, tmp_path):
    for name, text in {
        "Big.txt": lines_of({"ab": 50, "cd": 20, "xy": 1}),
        "Small.txt": lines_of({"xyz": 3, "xy": 2, "cd": 2}),
        "Big.dev": "abcd\n",
        "Small.dev": "xyzxyz\n",
        "long.dev": "xyz\nxyz\n",
    }.items():
        (tmp_path / name).write_text(text, "utf-8")
    panels = user.window.panels
    form = panels.corpus.form
    dialog = user.click(form.advanced).click(form.languages).dialog()
    assert dialog.parity.isChecked()
    for name in ("Big", "Small"):
        user.answer_dialogs(tmp_path / f"{name}.txt").click(dialog.add_files).settle()
    assert "Big.txt has no parallel text" in dialog.notice.text() and not dialog.main_button.isEnabled()
    # Small is selected, and after it the dialog goes on to Big.
    for name in ("long.dev", "Big.dev"):
        user.answer_dialogs(tmp_path / name).click(dialog.fields.parallel.choose).settle()
    assert "long.dev has 2 lines" in dialog.notice.text() and not dialog.main_button.isEnabled()
    user.click(dialog.list.viewport(), dialog.list.visualItemRect(dialog.list.topLevelItem(1)).center())
    user.answer_dialogs(tmp_path / "Small.dev").click(dialog.fields.parallel.choose).settle()
    assert "Each parallel text has 1 line." in dialog.notice.text()
    user.click(dialog.main_button).settle()
    assert panels.corpus.size_line.text() == "Parity-aware, 2 languages"

    assert [row[-1] for row in rows_of(panels.merges.table)] == ["Small", "Big", "Small", "Big"]
    step = user.click_row(panels.merges.table, 0).click_tab("Step").panel(PanelId.STEP)
    assert [row[:2] for row in rows_of(step.count.table)] == [["x+y", "5"], ["y+z", "3"], ["c+d", "2"]]
    assert "Small is costliest, so it chooses" in said_in(step.pick.reasons)

    chart = user.click_tab("Chart").panel(PanelId.CHART)
    curves = {curve.name: curve.ys.tolist() for curve in chart.view.steps.plot.curves}
    assert curves == {"Big": [5, 5, 4, 4, 3], "Small": [7, 5, 5, 3, 3]}
    assert chart.view.reading_at(0) == "Step 0: Small costs 1.40× as much as Big"

    story = user.paste("xy").choose("The Token's Story").panel(PanelId.STORY)
    assert "It was the turn of Small to choose" in " ".join(
        map(said_in, story.findChildren(type(story.lines)))
    )

    dialog = user.press("Ctrl+Shift+D").dialog()
    QTest.keyClick(dialog.parity, " ")
    user.settle().click(dialog.uses["Train in a Fork"]).settle()
    assert rows_of(panels.merges.table)[0][1] == "a+b"
    assert "distinct pieces" in panels.corpus.size_line.text()


def test_settings_that_rule_out_parity_are_named_before_any_choice_is_made(user, tmp_path):
    (tmp_path / "Big.txt").write_text("ab ab\n", "utf-8")
    form = user.window.panels.corpus.form
    user.click(form.advanced)
    form.super_from.setFocus()
    dialog = user.press("Ctrl+A").keys("5").press("Tab").click(form.languages).dialog()
    assert "SuperBPE cannot be parity-aware" in dialog.notice.text()
    user.answer_dialogs(tmp_path / "Big.txt").click(dialog.add_files).settle()
    assert "SuperBPE cannot be parity-aware" in dialog.notice.text() and not dialog.main_button.isEnabled()
    QTest.keyClick(dialog.parity, " ")
    user.settle()
    assert dialog.main_button.isEnabled()
    dialog.reject()
