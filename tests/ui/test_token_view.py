"""The coloured view's lines, its `</w>` labels and its mark for the chosen pair."""

import random
from collections import defaultdict

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QGuiApplication, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from support import five_words, trained

from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.editor.text_tokens import TextTokens
from bpe_explorer.ui.editor.token_view import TokenView
from bpe_explorer.ui.state.highlights import ChosenPair
from bpe_explorer.ui.state.text_encoding import encode_afresh
from bpe_explorer.ui.state.worker import Worker
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme

WORDS = {
    "latin": [
        "the",
        "and",
        "reader,",
        "well-known",
        "internationalization",
        "don't",
        "a\tb",
        " wide",
        "café",
    ],
    "chinese": ["我们今天在图书馆里读了很多书，", "然后一起回家。", "明天"],
    "thai": ["ภาษาไทยไม่มีช่องว่างระหว่างคำ", "สวัสดี"],
    "hebrew": ["שלום", "עולם,", "abc", "ספרייה"],
    "arabic": ["مرحبا", "بالعالم", "المكتبة"],
    "emoji": ["🦊🦊", "👩‍👩‍👧", "fox", "🇫🇷"],
}


@pytest.fixture
def workspace(application):
    theme.apply("Light")  # An earlier test may have left another zoom in force.
    parent = QWidget()
    worker = Worker(parent)
    yield Workspace(worker)
    worker.close()


@pytest.fixture
def view(workspace, qtbot):
    """A view with no window around it."""
    view = TokenView(workspace)
    qtbot.addWidget(view)
    view.resize(600, 2000)
    view.show()
    return view


def show(view, workspace, project, text):
    workspace.project = project
    workspace.step = project.tokenizer.last_step
    job = encode_afresh(project.tokenizer, text.encode(), specials=True, step=workspace.step, history=None)
    if text != view.true_text():
        view.replace_all(text)
        view.place_cursor(0)
    view.show_tokens(TextTokens.of(finish(job)))


def lines_of(view):
    """The cells on screen, in a list for each line."""
    lines = defaultdict(list)
    for cell in view.layer().cells:
        lines[cell.box.top()].append(cell)
    return list(lines.values())


def texts_of_lines(view):
    return ["".join(cell.text for cell in line) for line in lines_of(view)]


def texts_under(view, boxes):
    cells = view.layer().cells
    in_order = sorted(boxes, key=lambda box: (box.top(), box.left()))
    return ["".join(cell.text for cell in cells if box.contains(cell.box.center())) for box in in_order]


def fit_letters(view, count):
    around = view.width() - view.viewport().width() + 2 * view.document().documentMargin()
    view.resize(round(around + view.fontMetrics().horizontalAdvance("n" * count)) + 3, view.height())


def test_a_space_goes_to_the_next_line_with_its_word_and_the_cursor_follows(view, workspace):
    text = "salt and salt and salt"
    show(view, workspace, trained(text, "gpt2", min_count=1), text)
    fit_letters(view, 15)
    assert texts_of_lines(view) == ["salt and salt", " and salt"]
    space, letter = lines_of(view)[1][:2]
    assert space.box.left() == pytest.approx(view.layer().cells[0].box.left())
    assert space.box.right() == pytest.approx(letter.box.left())
    view.moveCursor(QTextCursor.MoveOperation.Down)
    assert view.textCursor().position() == len("salt and salt ")
    assert abs(view.cursorRect().left() - letter.box.left()) <= 1


@pytest.mark.parametrize("script", WORDS)
def test_lines_break_only_between_tokens_at_any_width_and_step(view, workspace, script):
    chance = random.Random(script)
    for preset in ("gpt2", "classic", "raw"):
        text = " ".join(chance.choices(WORDS[script], k=14))
        project = trained(text, preset, min_count=1, merges=40)
        show(view, workspace, project, text)
        trace = view.layer().trace
        for width in chance.sample(range(150, 600), 4):
            view.resize(width, view.height())
            lines = lines_of(view)
            assert "".join(texts_of_lines(view)) == view.true_text() == text
            for cell in view.layer().cells:
                box = cell.label_box or cell.box
                assert cell.text.isspace() or 0 <= box.left() < box.right() <= view.viewport().width()
            for step in (0, project.tokenizer.last_step // 2, project.tokenizer.last_step):
                _, starts, ends = trace.spans_at(step)
                for line in lines[:-1]:
                    cut = line[-1].end
                    if ((starts < cut) & (cut < ends)).any():
                        # Then no token starts between two characters of this line, so it had to be cut.
                        assert not {cell.start for cell in line[1:]} & set(starts.tolist()), (preset, width)


def test_the_chosen_pair_is_lit_where_it_stood_when_it_was_counted(view, workspace):
    project = five_words()  # Its first merges are i + n, in + g and a + l.
    show(view, workspace, project, "walking salt la paint")
    ids = {label(project.tokenizer.token(token)): token for token in range(project.tokenizer.size)}

    def lit(left, right, step):
        return texts_under(view, view.layer().boxes_of_pair(ChosenPair(ids[left], ids[right], step)))

    assert lit("a", "l", 0) == ["al", "al"]
    assert lit("in", "g", 1) == ["ing"]
    assert lit("in", "g", 0) == lit("a", "l", 3) == lit("</w>", "s", 0) == []

    pair = ChosenPair(ids["in"], ids["t"], 1)
    (box,) = view.layer().boxes_of_pair(pair)
    under_pair = QPoint(round(box.center().x()), round(box.bottom()) - 1)
    assert view.viewport().grab().toImage().pixelColor(under_pair) != theme.current().selected
    workspace.choose_pair(pair)
    assert view.viewport().grab().toImage().pixelColor(under_pair) == theme.current().selected


def test_overlapping_pairs_and_wordpieces_are_lit(view, workspace):
    project = trained("aaa", "gpt2", min_count=1)
    show(view, workspace, project, "aaa")
    assert (
        texts_under(view, view.layer().boxes_of_pair(ChosenPair(*project.tokenizer.merges[0], 0)))
        == ["aa"] * 2
    )

    show(view, workspace, trained("ab ab", model="wordpiece", min_count=1), "abb")
    left, right = view.layer().boxes_at(workspace.step).tokens.tolist()
    assert texts_under(view, view.layer().boxes_of_pair(ChosenPair(left, right, 0))) == ["abb"]


def test_each_word_has_a_label_that_covers_no_character(view, workspace):
    show(view, workspace, five_words(), "walking singing, salt\tpaint\nwalk")
    cells = view.layer().cells
    labelled = [cell for cell in cells if cell.label_box]
    assert [cell.end for cell in labelled] == [7, 16, 21, 27, 32]
    picture = view.viewport().grab().toImage()
    for cell in labelled:
        assert cell.label_box.left() == pytest.approx(cell.box.right())
        inside = cell.label_box.toRect().adjusted(2, 3, -2, -3)
        assert not any(other.box.intersects(inside) for other in cells)
        row = [picture.pixelColor(x, inside.center().y()).rgb() for x in range(inside.left(), inside.right())]
        assert len(set(row)) > 2  # It has letters on its colour.

    show(view, workspace, trained("walk"), view.true_text())
    assert not any(cell.label_box for cell in view.layer().cells)
    assert len({round(cell.box.width()) for cell in view.layer().cells[:21]}) == 1


def test_a_label_stays_beside_its_word_at_the_end_of_a_line(view, workspace):
    show(view, workspace, five_words(), "walking singing salt paint talking")
    for width in range(200, 300, 7):
        view.resize(width, view.height())
        labelled = [cell for cell in view.layer().cells if cell.label_box]
        assert [cell.label_box.left() - cell.box.right() for cell in labelled] == pytest.approx([0] * 5)


def test_a_label_is_part_of_its_token_and_no_part_of_the_text(student):
    editor = student.editor
    student.type_in(editor, "walking singing").press("Alt+End")
    assert student.painted() == "w|alk|ing</w>|s|ing|ing</w>"
    on_label = student.cell_at(6).label_box.center()
    assert QRect(*student.boxes().edges[2].tolist()).contains(on_label.toPoint())
    assert "ing&lt;/w&gt;" in editor.tooltip_at(on_label)
    student.click(editor.viewport(), on_label.toPoint())
    assert label(student.workspace.project.tokenizer.token(student.workspace.selected)) == "ing</w>"
    assert editor.textCursor().position() == len("walking")
    assert abs(editor.cursorRect().left() - student.cell_at(6).box.right()) <= 1

    student.press("Alt+Home")
    assert student.painted().startswith("w|a|l|k|i|n|g|</w>|s")
    student.press("s", "Ctrl+A", "Ctrl+C")
    assert QGuiApplication.clipboard().text() == "walkings singing"
    assert student.press("Ctrl+Z").window.state.text.text == "walking singing"


def test_the_text_stands_still_between_a_key_and_its_tokens(student):
    editor = student.editor
    student.paste("walking singing salt paint " * 8).press("Ctrl+Home", "Right")

    def places():
        cursor = editor.textCursor()
        found = []
        for position in range(len(editor.true_text())):
            cursor.setPosition(position)
            found.append(editor.cursorRect(cursor))
        return found

    for key in "al":
        QTest.keyClick(editor, key)
        assert student.window.state.text.current is None
        before_tokens = places()
        student.settle().boxes()
        assert places() == before_tokens


def test_the_cursor_stays_in_view_at_the_end_of_a_long_text_with_labels(student):
    student.paste(("walk salt " * 20 + "\n") * 200 + "paint").press("Ctrl+Home", "Ctrl+End", "s")
    assert student.painted().endswith("t|s|</w>")
    QApplication.processEvents()
    assert student.editor.viewport().rect().contains(student.editor.cursorRect())
