"""Each lesson is clicked to its end, and what it says is held to Hugging Face and to plain counting."""

from collections import Counter
from functools import cache

import pytest
import regex
import tokenizers
from driver import Driver, rows_of, said_in
from layout_faults import faults_in
from PySide6.QtCore import QPoint
from support import PUBLISHED_PATTERNS

from bpe_explorer.core.base.job import finish
from bpe_explorer.formats.hugging_face.writing import write_tokenizer_json
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.chip_table import ChipTable

LIBRARY, LANGUAGES, WORKSHOP = "samples/library.txt", "samples/languages.txt", "lessons/workshop.txt"
SPECIALS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")


def text_of(file):
    return (RESOURCES / file).read_text("utf-8")


def pieces_of(text, pattern="gpt4o"):
    return regex.findall(PUBLISHED_PATTERNS[pattern], text)


@cache
class Reference:
    """Hugging Face's trainer and encoder, on a lesson's corpus."""

    def __init__(self, file=LIBRARY, pattern="gpt4o", size=8192, specials=()):
        cutters = tokenizers.pre_tokenizers
        self.pattern, self.inner = pattern, tokenizers.Tokenizer(tokenizers.models.BPE())
        self.inner.pre_tokenizer = cutters.ByteLevel(add_prefix_space=False, use_regex=False)
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=size,
            min_frequency=2,
            special_tokens=list(specials),
            initial_alphabet=cutters.ByteLevel.alphabet(),
            show_progress=False,
        )
        self.inner.train_from_iterator(pieces_of(text_of(file), pattern), trainer)
        self.size = self.inner.get_vocab_size()

    def encoded(self, text):
        return self.inner.encode(pieces_of(text, self.pattern), is_pretokenized=True)

    def count(self, text):
        return len(self.encoded(text))

    def ids(self, text):
        return " ".join(map(str, self.encoded(text).ids))

    def split(self, text):
        return "|".join(self.encoded(text).tokens).replace("Ġ", "·")

    def id_of(self, token):
        return self.inner.token_to_id(token.replace("·", "Ġ"))

    def step_of(self, token):
        return self.id_of(token) - 255

    def bytes_per_token(self, file):
        return f"{len(text_of(file).encode()) / self.count(text_of(file)):.2f}"

    def cost(self, language):
        ours, english = (self.count(text_of(f"parallel/{each}.txt")) for each in (language, "English"))
        return f"{ours / english:.2f}"


class Pupil(Driver):
    def says(self, *claims):
        said = tidied(said_in(self.window.guide.words))
        assert [claim for claim in claims if claim not in said] == [], said
        assert self.window.stage.ring.isVisible() and not self.error()
        assert faults_in(self.window) == []
        return self

    def turn(self):
        assert self.window.guide.next.text() == "Next"
        return self.click(self.window.guide.next)

    def ends(self):
        assert self.window.guide.next.text() in ("Next lesson", "Finish")

    def answer(self, pair):
        (button,) = (each for each in self.window.guide.answers if each.text() == pair)
        return tidied(said_in(self.click(button).window.guide.reply))

    def exported(self):
        """The tokenizer on show, in Hugging Face's encoder."""
        return tokenizers.Tokenizer.from_str(
            finish(write_tokenizer_json(self.workspace.project.tokenizer)).decode()
        )


def tidied(said):
    """Less the padding of the chips."""
    return regex.sub(r" (?=[.,](?: |$))", "", said.replace(" | ", "|"))


@pytest.fixture
def start(user):
    def start(number):
        menu = next(each.menu() for each in user.window.menuBar().actions() if each.text() == "&Learn")
        menu.popup(user.window.pos())
        user.click(menu, menu.actionGeometry(menu.actions()[number - 1]).center())
        window = user.window.stand_in
        window.resize(1280, 720)  # the offscreen platform's screen is smaller
        return Pupil(window, user.qtbot, user.monkeypatch).settle()

    return start


def test_words_and_characters(start):
    bpe, sentence = Reference(), "The keeper relabelled the smallest shelves."
    words = {word for word, count in Counter(pieces_of(text_of(LIBRARY))).items() if count > 1}
    pupil = start(1).says(
        f"{len(text_of(LIBRARY).encode()) / 1000:.1f} KB", f"of {len(words) + 1} tokens", "into 6 tokens"
    )
    assert pupil.window.panels.text.ids_view.isVisible()
    pupil.turn().says("Here 2 words are hatched")
    assert [word for word in pieces_of(sentence) if word not in words] == [" relabelled", " smallest"]
    assert " small" in words and "(2 unknown)" in pupil.window.panels.text.counts.text()
    pupil.turn().says(
        f"only {len(set(text_of(LIBRARY))) + 1},", f"takes {len(sentence)} tokens", "took 7 tokens"
    )
    pupil.turn().says(
        "·keeper is 1 token", f"is {bpe.split(' smallest')}.", f"takes {bpe.count(sentence)} tokens"
    )
    assert pupil.painted() == bpe.split(sentence) and bpe.count(" keeper") == 1
    pupil.turn().says(
        "Words: 7 tokens", f"Characters: {len(sentence)}", f"BPE: {bpe.count(sentence)} tokens"
    ).ends()
    assert len(pupil.panel(PanelId.COMPARE).splits.alignment.splits) == 3


def test_by_hand(start):
    """The counts are worked by hand from walk 11, singing 10, salt 8, paint 6 and talking 2."""
    pupil = start(2).says(f"vocabulary of {len(set('walksingingsaltpainttalking')) + 2} tokens")
    assert "occurs 21 times. Another pair" in pupil.turn().says("singing occurs 10 times").answer("a + l")
    assert pupil.workspace.step == 0
    merges = [
        ("i + n", 28),
        ("in + g", 22),
        ("a + l", 21),
        ("t + </w>", 14),
        ("al + k", 13),
        ("ing + </w>", 12),
    ]
    for step, (pair, count) in enumerate(merges, 1):
        assert pupil.says("Which").answer(pair).startswith(f"Yes: {pair} occurs {count} times")
        assert pupil.workspace.step == step
        pupil.turn()
    assert pupil.says("a + l occurs 21 times").workspace.step == 3
    assert rows_of(pupil.window.panels.step.count.table, 2) == [["a+l", "21"], ["t+</w>", "14"]]
    pupil.turn().says("After 6 merges the vocabulary has 18 tokens", "take 16 tokens in place of 32").ends()
    assert pupil.painted() == "w|alk|</w>|s|ing|ing</w>|s|al|t</w>|p|a|in|t</w>|t|alk|ing</w>"


def test_a_word_never_seen(start):
    bpe, corpus = Reference(), text_of(LIBRARY)
    pupil = start(3).says("occurs 0 times", f"tokens: {bpe.split(' bookkeeper')}.")
    assert "bookkeeper" not in corpus and bpe.count(" bookkeeper") <= 3
    pupil.turn().says(f"the word is {len(' bookkeeper')} tokens")
    assert len(pupil.press("Alt+Down").boxes().tokens) < len("The bookkeeper was late.")
    pupil.turn().says(f"made at step {bpe.step_of('·book')},", f"occurred {corpus.count(' book')} times")
    assert pupil.panel(PanelId.STORY).story.token == bpe.id_of("·book")
    pupil.turn().says("This is the corpus itself").settle()
    view = pupil.panel(PanelId.CORPUS).view
    view.setFocus()
    assert pupil.press("F4").workspace.step == bpe.step_of("·book")
    assert view.textCursor().selectedText() == " book"
    pupil.turn().says(f"apart: {bpe.split(' zyzzyva')}.", "costs 8 tokens").ends()


def test_order_matters(start):
    bpe = Reference()
    pupil = start(4).says("would give ·line|s.", f"BPE gives {bpe.split(' lines')}.")
    assert bpe.id_of("·line") and not bpe.id_of("·lines") and bpe.count(" lines") == 3
    assert pupil.turn().says(f"At step {bpe.step_of('es')}, e + s").painted().count("|es|") == 1
    pupil.turn().says(f"At step {bpe.step_of('ine')} comes in + e", "which is ·l + ine")
    why = pupil.window.panels.why
    assert f"in|es e + s (step {bpe.step_of('es')}) came first, and took the e" in tidied(
        said_in(why.sentences)
    )
    ranks = [rank.pair for row in why.rounds.rounds.rows for rank in row.ranks]
    assert bpe.step_of("ine") in [pair.rank for pair in ranks if pair.outcome.name == "LOSES"]
    assert bpe.step_of("es") < bpe.step_of("ine") == pupil.workspace.step
    pupil.turn().says("Costs section").ends()
    costs = tidied(said_in(pupil.panel(PanelId.COSTS).words))
    assert costs.index("·line|s at best") < costs.index("Merge order adds") < costs.index("could be")


def test_bytes(start):
    pupil = start(5).says("so 3 characters are hatched")
    assert set("🐟 or 魚 at the café?") - set(text_of(LIBRARY)) == set("é魚🐟")
    pupil.turn().says(
        "a is 1 byte, é is 2 bytes, 魚 is 3 bytes and 🐟 is 4 bytes", r"4 tokens: \xf0|\x9f|\x90|\x9f"
    )
    assert Reference().count("🐟") == 4 and not regex.search(r"\p{Emoji_Presentation}", text_of(LIBRARY))
    pupil.turn().says(r"2 tokens: ·\xf0\x9f|\x90\x9f").ends()
    assert Reference(LANGUAGES).split(" 🐟") == "·ðŁ|ĲŁ"  # GPT-2's spelling of those bytes


def test_the_pre_tokenizer(start):
    bpe, sentence = Reference(), "The keeper of the lighthouse was reading."
    pupil = start(6).says("pieces: " + "|".join(pieces_of(sentence)).replace(" ", "·"))
    pupil.turn().says(
        f"occurs {text_of(LIBRARY).count(' of the ')} times", f"stays {bpe.split(' of the')} however"
    )
    uncut = pupil.turn().exported()
    tokens = "|".join(uncut.encode(sentence).tokens).replace("Ġ", "·")
    pupil.says(f"becomes {tokens}")
    assert regex.search(r"\w·\w", tokens) and "|·" not in tokens
    twice = "the lighthouse was dark, a lighthouse, too"
    tokens = "|".join(uncut.encode(twice).tokens).replace("Ġ", "·")
    pupil.turn().says(f"beside it: {tokens}").ends()
    assert bpe.split(twice).count("|·lighthouse|") == 2 and "|the·lighthouse" in f"|{tokens}"


def test_numbers(start):
    free, threes, corpus = Reference(WORKSHOP, "gpt2"), Reference(WORKSHOP), text_of(WORKSHOP)
    pupil = start(7).says(
        f"in it {corpus.count('1024')} times, and 1025 occurs {corpus.count('1025')} times",
        f"one is ·1024, with the id {free.id_of('·1024')}.",
        f"other is {free.split(' 1025')}, with the ids {free.ids(' 1025')}.",
    )
    pupil.turn().says(f"·1024, {free.split(' 1025')} and {free.split(' 2049')}.")
    pupil.turn().says("102|4 and 102|5")
    assert (threes.split("1024"), threes.split("1025")) == ("102|4", "102|5")
    sums = " 1024 +\n 1025 =\n 2049"
    pupil.turn().says("1|0|2|4", f"takes {len(sums)} tokens, against {free.count(sums)} tokens").ends()


def test_strawberry(start):
    bpe = Reference()
    pupil = start(8).says("along 10 characters", f"is the id {bpe.ids('r')}.")
    pupil.turn().says(f"is {bpe.split(' strawberry')}.", f"only {bpe.ids(' strawberry')}.")
    assert pupil.window.panels.why.title.text().endswith(f"is {bpe.count(' strawberry')} tokens")
    holders = [token for token in bpe.split(" strawberry").split("|") if "r" in token]
    assert [token.count("r") for token in holders] == [1, 2] and "r" not in holders
    pupil.turn().says(f"{text_of(LIBRARY).count('librarian')} times", f"single id {bpe.id_of('·librarian')}.")
    pupil.turn().says(bpe.split(" s t r a w b e r r y"), f"same id, {bpe.id_of('·r')},").ends()


def test_languages(start):
    english, mixed = Reference(), Reference(LANGUAGES)
    counts = map(english.count, ("The library is open.", "Библиотека открыта.", "पुस्तकालय खुला है।"))
    pupil = start(9).says("takes {} tokens, the Russian {} tokens and the Hindi {} tokens".format(*counts))
    pupil.turn().says("b is 1 byte, б is 2 bytes and ब is 3 bytes", "10 characters stays 20 tokens")
    assert english.count("Библиотека") == 20
    costs = map(english.cost, ("German", "Russian", "Hindi"))
    pupil.turn().says("German costs {} times as much, Russian {} times and Hindi {} times".format(*costs))
    bars = pupil.panel(PanelId.COMPARE).measures.chart.bars
    assert {bar.colour for bar in bars} == {0}
    assert len(bars) == 12 and all(f"{bar.value:.2f}" == english.cost(bar.group) for bar in bars)
    pupil.turn().says(
        f"to {mixed.cost('Russian')} times", f"Hindi to {mixed.cost('Hindi')}.", mixed.cost("Thai")
    ).ends()
    assert pupil.panel(PanelId.COMPARE).comparison.colours == {"On English": 0, "On ten languages": 1}
    lines = text_of("parallel/English.txt")
    assert mixed.count(lines) > english.count(lines) and not regex.search(r"\p{Thai}", text_of(LANGUAGES))


def test_special_tokens(start):
    plain, chat, question = Reference(), Reference(specials=SPECIALS), "When does it open?"
    pupil = start(10).says(f"costs {plain.count('<|endoftext|>')} tokens")
    assert (
        pupil.turn().says(f"the one id {chat.id_of('<|endoftext|>')},").painted().endswith("|<|endoftext|>")
    )
    pupil.click(box := pupil.window.panels.text.specials, box.rect().center())
    assert pupil.painted() == chat.split("The end.<|endoftext|>")
    whole = f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n"
    count, own = 3 + sum(map(chat.count, regex.split(r"<\|\w+\|>", whole))), chat.count(question)
    pupil.turn().says(f"is {own} tokens, but the model gets {count} tokens. The other {count - own},")
    pupil.turn().says(f"takes {plain.count(whole)} tokens, of which {plain.count(whole) - own} are").ends()


def test_vocabulary_size(start):
    small, full, sequel = Reference(size=356), Reference(), "lessons/sequel.txt"
    sentence = "The children read by the light of the lighthouse."
    pupil = start(11).says(
        "is 356 tokens", f"takes {small.count(sentence)} tokens", small.bytes_per_token(LIBRARY)
    )
    pupil.turn().says(
        f"all {full.size - 256:,} merges, that is {full.bytes_per_token(LIBRARY)} bytes",
        f"takes {full.count(sentence)} tokens",
        f"occurred {text_of(LIBRARY).count('he')} times",
    )
    assert full.step_of("he") == 1
    early, late = ([each.bytes_per_token(file) for file in (LIBRARY, sequel)] for each in (small, full))
    pupil.turn().says("close: {} and {} bytes".format(*early), "they are {} and {}.".format(*late))
    assert pupil.panel(PanelId.COMPARE).sizes.chart.chosen == full.size
    assert abs(float(early[0]) - float(early[1])) < 0.05 < float(late[0]) - float(late[1])
    megabytes = (f"{size * 4096 * 2 / 1e6:.1f} MB for {size:,}" for size in (356, full.size))
    pupil.turn().says(*megabytes).ends()


def test_beyond_bpe(start):
    pupil, sentence = start(12), "At the end of the day, the keeper was rereading the smallest book."
    pupil.says(f"fits: {'|'.join(pupil.exported().encode('smallest').tokens)}.")
    assert "|##" in pupil.painted()
    unigram = "|".join(pupil.turn().exported().encode(" rereading").tokens).replace("Ġ", "·")
    pupil.says(f"splits: {unigram}.")
    count = len(pupil.turn().boxes().tokens)
    pupil.says(
        "one token: ·end·of·the.",
        f"takes {count} tokens, where BPE takes {Reference(size=1000).count(sentence)}",
    )
    assert "|·end·of·the|" in pupil.painted() and count < Reference(size=1000).count(sentence)
    assert len(pupil.turn().says("Four answers").panel(PanelId.COMPARE).splits.alignment.splits) == 4
    pupil.ends()


def test_fairness(start, user):
    def cost(language):
        exported = pupil.exported()
        ours, english = (
            len(exported.encode(text_of(f"parallel/{each}.txt"))) for each in (language, "English")
        )
        return ours / english

    pupil = start(13)
    pupil.says(f"Russian costs {cost('Russian'):.2f} times", f"Hindi {cost('Hindi'):.2f} times")
    assert min(cost("Russian"), cost("Hindi")) > 1.4
    english_tokens = [
        token for token in pupil.exported().get_vocab() if regex.fullmatch("Ġ[a-zA-Z]+|[a-zA-Z]{2,}", token)
    ]
    assert len(english_tokens) > 250 / 2
    pupil.turn().says("Hindi starts far behind")
    reasons = pupil.panel(PanelId.STEP).pick.reasons
    assert "Hindi is costliest" in said_in(reasons)
    assert reasons.visibleRegion().boundingRect() == reasons.rect()
    pupil.turn().says("Hindi chooses until it has come down to Russian")
    parity = pupil.workspace.project.training.parity
    assert [parity.names[each] for each in dict.fromkeys(parity.choosers)] == ["Hindi", "Russian", "English"]
    assert len(pupil.panel(PanelId.CHART).view.steps.plot.curves) == 3
    pupil.turn().says(
        f"Russian now costs {cost('Russian'):.2f} times", f"Thai still costs {cost('Thai'):.2f}"
    )
    assert abs(cost("Russian") - 1) < 0.03 and abs(cost("Hindi") - 1) < 0.03
    assert pupil.window.guide.next.text() == "Finish"
    pupil.window.guide.next.click()
    assert user.window.isVisible() and not user.window.stand_in


def test_there_are_no_lessons_but_those_tested():
    assert len(list((RESOURCES / "lessons").glob("*.toml"))) == 13


def test_leaving_brings_back_the_work_as_it_was(user, start):
    user.choose("Five words").paste("walking salt").press("Alt+Left", "Ctrl+B", "Ctrl+4")
    window = user.window

    def work():
        titles = [each.title for each in window.state.tokenizers.all]
        return (
            titles,
            user.workspace.project,
            user.workspace.step,
            user.painted(),
            window.saveState(),
            user.editor.font(),
        )

    before, pupil = work(), start(4)
    assert window.isHidden()
    pupil.paste("something else").turn().press("Alt+Home").window.guide.leave.click()
    assert window.isVisible() and user.settle() and work() == before


def test_a_lessons_tables_have_rows_as_tall_as_its_zoom_needs(user, start):
    user.window.preferences.set("lesson_zoom", "150")

    def row_heights(window):
        return {table.verticalHeader().defaultSectionSize() for table in window.findChildren(ChipTable)}

    (at_work,) = row_heights(user.window)
    (in_lesson,) = row_heights(start(1).window)
    assert in_lesson == pytest.approx(1.5 * at_work, abs=2)


def test_a_zoomed_lesson_is_no_wider_than_the_window_and_a_presentation_keeps_its_zoom(user, start):
    user.window.preferences.set("lesson_zoom", "150")
    pupil = start(2)
    assert pupil.window.width() <= user.window.width() == 1280
    pupil.window.activateWindow()
    pupil.press("F5")
    assert theme.zoom() == 1.5


def test_pages_turned_in_a_burst_leave_no_tokenizers_behind(user, start):
    guide = start(2).window.guide
    for _ in range(7):
        guide.next.click()
    guide.leave.click()
    assert len(user.settle().window.state.tokenizers.all) == 1


def test_a_corpus_dropped_in_a_lesson_is_kept(user, start, tmp_path):
    (corpus := tmp_path / "mine.txt").write_text("my own words, my own words")
    start(3).drop(corpus).settle().turn().window.guide.leave.click()
    assert any("mine.txt" in opened.title for opened in user.settle().window.state.tokenizers.all)


def test_keys_alone_turn_the_pages_and_lead_to_the_next_lesson(start):
    pupil = start(5)
    pupil.window.activateWindow()
    place = pupil.window.guide.place
    assert pupil.press("Alt+PgDown", "Alt+PgDown", "Alt+PgUp") and place.text() == "Lesson 5 · page 2 of 3"
    assert pupil.press("Return", "Return") and place.text() == "Lesson 6 · page 1 of 4"


def test_a_clicker_turns_the_pages_and_a_presentation_keeps_their_panels(start):
    pupil = start(2)
    pupil.window.activateWindow()
    words = pupil.press("PgDown").window.panels.corpus.words
    assert pupil.window.guide.place.text() == "Lesson 2 · page 2 of 9"
    assert not pupil.window.panels.corpus.training.button.isVisible()
    height = words.table.rowHeight(0)
    assert pupil.press("F5") and words.isVisible() and words.table.rowHeight(0) > height
    box = words.table.visualRect(words.table.model().index(1, 0))
    pupil.click(words.table.viewport(), box.topLeft() + QPoint(16, box.height() // 2))
    assert pupil.workspace.project.tokenizer.token(pupil.workspace.selected).text == "s"  # of "singing"
    assert pupil.press("F5") and words.isVisible() and words.table.rowHeight(0) == height


def test_a_right_answer_steps_the_lessons_tokenizer_whatever_is_on_show(start, model_files):
    pupil = start(2).turn()
    opened = pupil.drop(model_files["gpt2"]).settle().window.state.tokenizers.current
    pupil.answer("i + n")
    assert (pupil.window.state.tokenizers.current.title, pupil.workspace.step) == ("Five words", 1)
    assert opened.step == opened.project.tokenizer.last_step
