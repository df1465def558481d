"""The sentence with which Why opens, the list of boundaries under it, and the rounds."""

import random
from collections import Counter
from functools import cache
from itertools import pairwise

import brute_force
import pytest
import regex
from effort import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLISHED_PATTERNS, by_hand, five_words, lines_of, reasons, small_corpus, split, trained

from bpe_explorer.analysis.corpus_replay import evidence_from
from bpe_explorer.analysis.sentence import Quote, StepLink, Tokens
from bpe_explorer.analysis.why.boundary_list import boundary_list
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.analysis.why.rounds import ranked_pairs, round_at, rounds_of
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import PRESETS
from bpe_explorer.core.tokens.display import from_visible
from bpe_explorer.figures.geometry import Metrics
from bpe_explorer.figures.rounds_layout import RoundsLayout
from bpe_explorer.model_table.table import MODELS, explainer_for
from bpe_explorer.project.forking import fork_jobs
from bpe_explorer.project.project import Project

ENGLISH = "the cat sat on the mat, and the cat ate the rat. " * 3


def explained(project, text, step=None):
    tokenizer = project.tokenizer
    step = tokenizer.checked_step(step)
    trace = finish(tokenizer.trace(text.encode(), True, step))
    explainer = explainer_for(
        tokenizer, trace, finish(evidence_from(project.stats)), project.original.tokenizer
    )
    return finish(explain(explainer, 0, len(trace.symbols), step))


def summary(project, text, step=None):
    found = explained(project, text, step).summary_at(project.tokenizer.checked_step(step))
    return found.cause, str(found.sentence)


def listed(project, text, step=None):
    entries = boundary_list(explained(project, text, step), project.tokenizer.checked_step(step))
    return [(" ".join(map("|".join, entry.places)), str(entry.sentence)) for entry in entries]


@cache
def english():
    return trained(ENGLISH, "bytes")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("🍓", "“🍓” is not in the corpus, so it stays as its 4 UTF-8 bytes."),
        (
            "पानी",
            "The characters “प”, “◌ा”, “न” and “◌ी” are not in the corpus, "
            "so each is spelled in its UTF-8 bytes, and takes several tokens.",
        ),
    ],
)
def test_characters_that_the_corpus_lacks_are_spoken_of_once(text, said):
    assert summary(english(), text) == ("characters", said)
    assert listed(english(), text) == []


@pytest.mark.parametrize(
    ("text", "step", "cause", "said"),
    [
        (
            "walking",
            4,
            "later-step",
            "not got there yet: “walking” is 5 tokens at this step, and 3 tokens at step 6.",
        ),
        ("walking", 6, "unseen-word", "“walking” is not in the corpus"),
        ("sing", 6, "unseen-word", "The corpus has “sing” only inside longer words"),
        (
            "walk",
            6,
            "too-rare",
            "“walk” occurs 11 times in the corpus, too rarely for a vocabulary of 18 tokens",
        ),
        # Step 7 would be w + alk, and step 8 walk + </w>.
        ("walk", 6, "too-rare", "it would be one token in a vocabulary of 20."),
        ("walz", 6, "characters", "“z” is not in the corpus, so it becomes the unknown token"),
        (
            "ing",
            6,
            "whole",
            "“ing</w>” is one token because its parts were frequent enough to be merged: "
            "it takes 3 merges, and is whole from step 6 on.",
        ),
        ("", 6, "empty", "no tokens"),
    ],
)
def test_the_five_words(text, step, cause, said):
    found, sentence = summary(five_words(), text, step)
    assert found == cause and said in sentence


def test_a_ban_is_the_main_cause():
    fork = finish(fork_jobs.ban(five_words(), 1))
    assert summary(fork, "paint") == (
        "banned",
        "“paint” is split where you banned a merge: it is 5 tokens here, and 4 in the original. "
        "You banned “i” + “n”.",
    )
    assert "i|n" not in dict(listed(fork, "paint"))


def test_a_ban_that_costs_the_word_nothing_is_not_its_main_cause():
    # With a + b banned, b + c is merged in its place, and "abc" is two tokens either way.
    fork = finish(fork_jobs.ban(trained(lines_of({"ab": 5, "bc": 3}), "gpt2", merges=1), 1))
    assert split(fork.tokenizer, "abc") == "a|bc"
    assert explained(fork, "abc").boundaries[0].reason == "banned"
    assert summary(fork, "abc")[0] == "unseen-word"
    assert summary(fork, "ab")[0] == "banned"


def test_a_forks_few_merges_are_not_blamed_for_pairs_that_the_corpus_lacks():
    # The ban leaves w|alk, s|a|l|t</w> and p|a|in|t</w>, so w + a, a + n and n + t</w> occur nowhere.
    fork = finish(fork_jobs.ban(five_words(), 3))
    assert split(fork.tokenizer, "want") == "w|a|n|t</w>"
    assert summary(fork, "want")[0] == "unseen-word"
    assert summary(fork, "paint")[0] == "few-merges"


def test_a_short_training_is_blamed_only_if_going_on_would_help():
    project = trained(lines_of({"xy": 9, "none": 3, "less": 2}), "gpt2", merges=1)
    assert summary(project, "noneless") == (
        "few-merges",
        "Training made only 1 merge, so “noneless” is still 8 tokens: after 7 merges it would be 2 tokens.",
    )
    assert summary(project, "yxsn")[0] == "unseen-word"
    assert summary(trained(ENGLISH, "classic", model="wordpiece", merges=2), "thematter")[0] == "few-merges"


@pytest.mark.parametrize(
    ("pattern", "text", "rule"),
    [
        ("gpt4", "DON'T", "because an ending such as 's, 'll or 'T is cut off"),
        ("gpt2", "don't", "because an ending such as 's or 'll, in small letters, is cut off"),
        ("gpt4", " __init__", "merge, because punctuation and symbols go into a piece of their own, with"),
        ("gpt2", "a.b(", "merge, because punctuation and symbols go into a piece of their own"),
        ("gpt4", "a12", "because digits are taken three at a time"),
        ("gpt4o", "getURL", "because a capital after a small letter starts a new piece"),
        ("gpt4", "किताब", "because this tokenizer treats vowel signs and accents like punctuation"),
    ],
)
def test_a_cut_names_the_rule_that_a_reader_would_look_for(pattern, text, rule):
    assert rule in summary(trained(f"{text}\n" * 2, "gpt2", pattern=pattern), text)[1]


def test_a_word_that_is_cut_and_then_split_further_gets_both_causes():
    project = trained("get get Name Name", "gpt2", pattern="gpt4o")
    assert summary(project, "getUser") == (
        "unseen-word",
        "“getUser” is cut into the pieces “get” “User” before any merge, because a capital after a small "
        "letter starts a new piece; then it is split further inside those pieces. "
        "“User” is not in the corpus, so it got no token of its own, and is built from smaller ones.",
    )
    cause, said = summary(project, "20,4,8")
    assert cause == "pre-tokenizer"
    assert said.endswith("; then “20”, which has no token of its own, is split further.")
    assert summary(project, "1,é,2")[1].endswith("even between the bytes that one character is stored as.")


def test_a_missing_token_is_put_down_to_the_size_of_the_vocabulary():
    tokenizer = by_hand("abc", "a+b")
    assert summary(Project.of("", tokenizer), "abc")[1] == (
        f"The vocabulary has room for only {tokenizer.size} tokens, and “abc” is not one of them: "
        "merging gets as far as “ab” “c”, and no merge joins those."
    )


def test_unigram_says_when_only_single_characters_fit():
    project = Project.of("", trained("ab\n" * 9 + "c\n", "gpt2", model="unigram").tokenizer)
    assert "nor for any part of it longer than one character" in summary(project, "cba")[1]
    assert "from the most probable parts" in summary(project, "cab")[1]


def test_an_earlier_merge_is_blamed_only_if_leaving_it_out_would_close_the_boundary():
    assert summary(Project.of("", by_hand("ram", "a+m", "r+a", "ra+m")), "ram") == (
        "preempted",
        "The vocabulary has a token for “ram”, but it ends up as “r” “am”: “am” was made first (step 1) "
        "and took the “a”, which would otherwise have joined the “r” before it.",
    )
    # a + m takes the "a" of r + a here too. But without it, t + r would still take the "r".
    project = Project.of("", by_hand("tram", "a+m", "t+r", "r+a"))
    assert reasons(project.tokenizer, "tram").boundaries[0].reason == "preempted"
    assert summary(project, "tram")[0] == "no-token"


def test_punctuation_around_a_word_is_not_its_main_cause():
    project = trained(ENGLISH, "gpt2")
    assert summary(project, "(dog,")[1].startswith("“dog” is not in the corpus")
    assert summary(project, "the,")[0] == "pre-tokenizer"


@pytest.mark.parametrize(
    ("model", "text", "step", "cause", "said"),
    [
        ("wordpiece", "cat", 0, "later-step", "“cat” is 3 tokens at this step, and 1 token at step"),
        ("wordpiece", "tat", None, "unseen-word", "“tat” is not in the corpus"),
        ("wordpiece", "ca鮭", None, "unknown-word", "because no token starts with “##鮭”"),
        ("unigram", "tac", None, "unseen-word", "“·tac” is not in the corpus"),
        ("word", "dog", None, "unknown-word", "becomes the unknown token"),
        ("byte", "鮭", None, "single-symbol", "Each byte is a token of its own"),
    ],
)
def test_the_other_models(model, text, step, cause, said):
    text = f" {text}" if model == "unigram" else text
    found, sentence = summary(trained(ENGLISH, "classic", model=model), text, step)
    assert found == cause and said in sentence


@pytest.mark.parametrize("row", MODELS, ids=lambda row: row.kind.name)
@given(corpus=small_corpus, text=st.text("ab A1é🦊,\n", max_size=8), preset=st.sampled_from(list(PRESETS)))
def test_every_text_has_a_summary_and_a_list(row, corpus, text, preset):
    project = trained(corpus, preset, model=row.kind.name, merges=4)
    for step in {0, project.tokenizer.last_step}:
        word = explained(project, text, step)
        assert str(word.summary_at(step).sentence).endswith(".")
        token_count = len(project.tokenizer.encode(text, step=step))
        if word.summary_at(step).cause == "whole":
            assert token_count == 1
        assert len(boundary_list(word, step)) < max(1, token_count) + len(word.characters)


class Claims:
    """Holds one summary to a fresh encoding or a brute-force count. Each method is named for a cause."""

    def __init__(self, corpus, project, text, step):
        self.corpus = corpus
        self.tokenizer = project.tokenizer
        self.text = text
        self.step = step
        self.summary = explained(project, text, step).summary_at(step)
        self.said = str(self.summary.sentence)
        parts = self.summary.sentence.parts
        self.quotes = [from_visible(part.text).decode() for part in parts if isinstance(part, Quote)]
        self.steps = [part.number for part in parts if isinstance(part, StepLink)]
        if "is cut into" in self.said:
            (pieces,) = (part for part in parts if isinstance(part, Tokens))
            assert [from_visible(piece).decode() for piece in pieces.labels] == pieces_of(self.quotes.pop(0))

    def token_count(self, text, step=None):
        rules = brute_force.rules_of(self.tokenizer)[:step]
        words = [[bytes([byte]) for byte in piece.encode()] for piece in pieces_of(text)]
        return sum(len(brute_force.merged(word, rules)) for word in words)

    def whole(self):
        assert self.token_count(self.text, self.step) == 1

    def later_step(self):
        now, later = map(int, regex.findall(r"(\d+) tokens?", self.said))
        (step,) = self.steps
        assert now == self.token_count(self.text, self.step) > later == self.token_count(self.text, step)
        assert self.token_count(self.text, step - 1) > later == self.token_count(self.text)

    def pre_tokenizer(self):
        assert "is cut into" in self.said
        assert self.quotes == [piece for piece in pieces_of(self.text) if self.token_count(piece) > 1]
        if "no token" in self.said:
            tokens = set(map(b"".join, brute_force.rules_of(self.tokenizer)))
            assert tokens.isdisjoint(piece.encode() for piece in self.quotes)

    def few_merges(self):
        (word,) = self.quotes
        merges, now, more, later = map(int, regex.findall(r"(\d+) (?:merge|token)", self.said))
        assert merges == self.tokenizer.last_step and now == self.token_count(word) > later
        assert len(trained(self.corpus, "gpt4", merges=more).tokenizer.encode(word)) == later

    def characters(self):
        for character in self.quotes:
            assert character in self.text and self.token_count(character) > 1
            assert ("not in the corpus" in self.said) == (character not in self.corpus)
            if " occurs " in self.said:
                assert self.times() == self.corpus.count(character)

    def space(self):
        word, variant = self.quotes
        assert variant != word and variant.strip() == word.strip()
        assert self.token_count(word) > 1 == self.token_count(variant, *self.steps)

    def case(self):
        word, variant = self.quotes
        assert variant.strip() != word.strip() and variant.strip().lower() == word.strip().lower()
        assert self.token_count(word) > 1 == self.token_count(variant, *self.steps)

    def unseen_word(self):
        (word,) = self.quotes
        assert word in pieces_of(self.text) and word not in pieces_of(self.corpus)
        assert ("is not in the corpus" in self.said) == all(
            word not in piece for piece in pieces_of(self.corpus)
        )
        assert ("after a space" in self.said) == (f" {word}" in pieces_of(self.corpus))

    def too_rare(self):
        (word,) = self.quotes
        assert self.times() == pieces_of(self.corpus).count(word) and self.token_count(word) > 1
        promise = regex.search(r"would be one token in a vocabulary of (\d+)", self.said)
        size = int(promise[1]) if promise else 10_000
        assert (len(trained(self.corpus, "gpt4", vocabulary_size=size).tokenizer.encode(word)) == 1) == bool(
            promise
        )
        if promise:
            assert len(trained(self.corpus, "gpt4", vocabulary_size=size - 1).tokenizer.encode(word)) > 1

    def times(self):
        words = regex.search(r"occurs (once|twice|\d+)", self.said)[1]
        return {"once": 1, "twice": 2}.get(words) or int(words)


def pieces_of(text):
    return regex.findall(PUBLISHED_PATTERNS["gpt4"], text)


def test_each_claim_holds_against_a_fresh_encoding_or_a_brute_force_count():
    rng = random.Random(17)
    met = Counter()
    for _ in range(EXAMPLES):
        words = ["".join(rng.choices("aabbcé", k=rng.randint(2, 4))) for _ in range(7)]
        corpus = "".join(" " + rng.choice(words) for _ in range(30))
        project = trained(corpus, "gpt4", merges=rng.randint(1, 12))
        last_step = project.tokenizer.last_step
        for word in words[:2]:
            for text in (f" {word}", word, f" {word.upper()}", f" {word}c", f" {word}🦊", f"{word}1024"):
                claims = Claims(corpus, project, text, rng.choice([1, last_step, last_step, last_step]))
                cause = claims.summary.cause.replace("-", "_")
                getattr(claims, cause)()
                met[cause] += 1
    assert set(met) == {
        *("whole", "later_step", "pre_tokenizer", "characters", "space", "case", "unseen_word", "too_rare"),
        "few_merges",
    }


def offsets_of(wanted, tokens):
    return {len(b"".join(tokens[:index])) for index, token in enumerate(tokens) if token == wanted}


def test_without_a_corpus_each_claim_holds_against_the_plain_encoder():
    rng = random.Random(17)
    met = set()
    for _ in range(EXAMPLES):
        tokenizer = trained("".join(rng.choices("abc", k=80)), "bytes", merges=8).tokenizer
        rules = brute_force.rules_of(tokenizer)
        text = "".join(rng.choices("abc", k=6))
        found = reasons(tokenizer, text).summary_at(len(rules))
        met.add(found.cause)
        assert regex.search("no token for|is not one of them", str(found.sentence))
        assert text.encode() not in map(b"".join, rules)
        parts = found.sentence.parts
        (tokens,) = (part.labels for part in parts if isinstance(part, Tokens))
        plain = brute_force.merged([letter.encode() for letter in text], rules)
        assert [token.encode() for token in tokens] == list(plain)
        if found.cause == "no-token":
            assert set(pairwise(plain)).isdisjoint(rules)
        if found.cause == "preempted":
            _, winner, taken, neighbour = (part.text.encode() for part in parts if isinstance(part, Quote))
            loser = neighbour + taken if "before it" in str(found.sentence) else taken + neighbour
            (step,) = (part.number for part in parts if isinstance(part, StepLink))
            assert b"".join(rules[step - 1]) == winner and taken in rules[step - 1]
            # Somewhere, the loser is made only once the winner is left out.
            until_loser = rules[: [*map(b"".join, rules)].index(loser) + 1]
            symbols = [letter.encode() for letter in text]
            without_winner = brute_force.merged(
                symbols, [rule for rule in until_loser if rule != rules[step - 1]]
            )
            assert offsets_of(loser, without_winner) - offsets_of(
                loser, brute_force.merged(symbols, until_loser)
            )
    assert met == {"no-token", "preempted"}


def test_a_reason_names_the_tokens_on_show_or_says_that_it_looks_ahead():
    at_start = dict(listed(five_words(), "walking", 0))
    assert at_start["a|l"] == "“a” and “l” are not joined yet. Step 3 joins them."
    assert (
        at_start["l|k"]
        == "“l” and “k” are not joined yet. Step 5 joins them, once they have become “al” and “k”."
    )
    assert at_start["w|a"].startswith("Looking ahead to the last step: “w” + “alk” occurs 11 times")
    assert dict(listed(five_words(), "walking"))["w|alk"].startswith("“w” + “alk” occurs 11 times")


def test_repeats_are_folded():
    ((places, sentence),) = listed(trained("123 123 456 456", "gpt4"), "1234561")
    assert places == "123|456 456|1" and sentence.startswith("The pre-tokenizer cut at each of these places")
    assert [places for places, _ in listed(five_words(), "kwkwkw")] == ["k|w", "w|k", "w|</w>"]


def test_the_bytes_of_a_character_are_listed_together():
    project = trained("鮭\n鮭\n", "gpt2")
    assert listed(project, "鮭", 0) == [
        ("鮭", "The 3 UTF-8 bytes of “鮭” are not all joined yet. Step 2 joins the last of them.")
    ]
    assert listed(project, "鮭🍓", 0)[-1] == (
        "🍓",
        "“🍓” is not in the corpus, so it stays as its 4 UTF-8 bytes.",
    )


def texts_of(word, row):
    return " ".join(word.tokenizer.token(token).text for token in row.tokens)


def test_the_rounds_of_walking():
    word = explained(five_words(), "walking")
    assert [(texts_of(word, row), row.step) for row in rounds_of(word, 6)] == [
        ("w a l k in g </w>", 1),
        ("w a l k ing </w>", 2),
        ("w al k ing </w>", 3),
        ("w alk ing </w>", 5),
        ("w alk ing</w>", 6),
    ]


@given(corpus=small_corpus, text=st.text("aab<é1", min_size=1, max_size=12), merges=st.integers(0, 12))
def test_the_rows_and_ranks_are_those_of_the_plain_encoder(corpus, text, merges):
    tokenizer = trained(corpus, "bytes", merges=merges).tokenizer
    rules = brute_force.rules_of(tokenizer)
    expected = [(0, tuple(bytes([byte]) for byte in text.encode()))]
    for step, rule in enumerate(rules, 1):
        if (tokens := brute_force.joined(expected[-1][1], rule)) != expected[-1][1]:
            expected.append((step, tokens))

    word = reasons(tokenizer, text)
    rows = [round_at(word, 0), *rounds_of(word, len(rules))]
    assert [(row.step, tuple(map(tokenizer.form_of, row.tokens))) for row in rows] == expected
    for (row, next_row), (_, tokens) in zip(pairwise([*rows, None]), expected, strict=True):
        pairs = ranked_pairs(word, row, next_row)
        ranks = [rules.index(pair) + 1 if pair in rules else None for pair in pairwise(tokens)]
        assert [pair.rank for pair in pairs] == ranks
        winners = [pair.rank for pair in pairs if pair.outcome.name == "WINS"]
        joins = len(row.tokens) - len((next_row or row).tokens)
        assert winners == [min(filter(None, ranks), default=None)] * joins


def test_packed_rounds_write_a_byte_as_two_digits():
    word = explained(trained("鮭\n鮭\n", "gpt2", merges=1), "a鮭")
    font = Metrics(width_of=lambda text: 8 * len(text), height=14)
    assert RoundsLayout(word, font, font, widest=1000).rows[0].texts == ["a", r"\xe9", r"\xae", r"\xad"]
    packed = RoundsLayout(word, font, font, widest=150)
    assert packed.rows[0].texts == ["a", "E9", "AE", "AD"] and packed.width <= 150
    assert " ".join(packed.rows[1].texts) == "a E9 AE AD" and len(packed.rows[1].texts) == 3


def outcomes(tokenizer, text):
    """Return the rank and the outcome of each pair, on each row."""
    word = reasons(tokenizer, text)
    rows = [round_at(word, 0), *rounds_of(word, tokenizer.last_step), None]
    return [[(pair.rank, pair.outcome.name) for pair in ranked_pairs(word, *two)] for two in pairwise(rows)]


def test_a_pair_loses_only_if_the_winner_takes_one_of_its_tokens():
    first_row, *_ = outcomes(by_hand("ramxy", "a+m", "r+a", "x+y"), "ramxy")
    assert first_row == [(2, "LOSES"), (1, "WINS"), (None, "NO_MERGE"), (3, "WAITS")]


def test_only_a_supermerge_has_a_rank_between_two_pieces():
    corpus = lines_of({" a b": 3, " aa": 2})
    assert outcomes(trained(corpus, "gpt2").tokenizer, " a b")[-1] == [(None, "CUT")]
    boundless = trained(corpus, "gpt2", model="boundless").tokenizer
    assert split(boundless, " a b") == " a b"
    first_row, *_, before_last, _ = outcomes(boundless, " a b")
    assert first_row[1] == (None, "CUT")
    assert before_last == [(boundless.step_that_made(boundless.encode(" a b")[0]), "WINS")]


def test_every_word_that_is_lost_is_named():
    cause, said = summary(trained("one two " * 3, "classic", model="wordpiece", pattern=r"\S"), "你好")
    assert cause == "unknown-word" and "“你” and “好”, so each becomes the unknown token" in said
