"""The public API. The five words' merges and counts are worked by hand."""

import inspect
import pickle
import random
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import tokenizers
from effort import THOROUGH
from model_files import PATTERNS
from support import FIVE_WORDS, lines_of, sample_text

import bpe_explorer
from bpe_explorer import UserError
from bpe_explorer.core.editing.merge_editor import RuleError
from bpe_explorer.corpus.corpus import NotText
from bpe_explorer.corpus.records import NestedTooDeep


@pytest.fixture(scope="module")
def five():
    return bpe_explorer.train(text=lines_of(FIVE_WORDS), preset="classic", merges=6)


def test_training_gives_the_merges_and_counts(five):
    merges = [(each.step, each.left.text, each.right.text, each.count) for each in five.merges]
    assert merges[:4] == [(1, "i", "n", 28), (2, "in", "g", 22), (3, "a", "l", 21), (4, "t", "</w>", 14)]
    assert (five.vocab_size, len(five.tokens), five.last_step, five.notes) == (18, 18, 6, ())
    assert five.tokens[five.merges[1].token.id].data == b"ing"


def test_a_split_has_places_and_can_stop_at_a_step(five):
    assert [(each.text, each.start, each.end) for each in five.split("salt", step=3)][:3] == [
        ("s", 0, 1),
        ("al", 1, 3),
        ("t", 3, 4),
    ]
    assert repr(five.split("talking")) == "<3 tokens: t|alk|ing</w>>"
    assert [each.id for each in five.split("talking")[1:]] == five.encode("talking").tolist()[1:]


def test_an_explanation_names_the_merges_and_the_reasons(five):
    why = five.explain("talking", step=4)
    assert [each.step for each in why.merges] == [1, 2, 3]
    assert [(each.offset, each.reason, each.steps) for each in why.boundaries if each.steps] == [
        (3, "later-step", (5,)),
        (7, "later-step", (6,)),
    ]
    assert len(why.boundaries) == len(why.tokens) - 1
    assert why.summary.cause == "later-step" and why.summary.message.endswith("3 tokens at step 6.")
    assert (why.rounds[-1].step, why.rounds[-1].tokens) == (3, ("t", "al", "k", "ing", "</w>"))
    assert "Training has not got there yet" in why.svg()
    assert "step 6" in ElementTree.fromstring(why.rounds_svg()).itertext()
    with pytest.raises(bpe_explorer.UserError, match="No merge fires"):
        five.explain("kw").rounds_svg()


def test_files_text_and_a_saved_tokenizer_agree_with_hugging_face(tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text(text := sample_text("languages"), "utf-8")
    trained = bpe_explorer.train(corpus, vocab_size=500, special_tokens=["<s>"])
    assert trained.merges == bpe_explorer.train(text=text, vocab_size=500, special_tokens="<s>").merges
    for name in ("a.bpex", "tokenizer.json"):
        trained.save(tmp_path / name)
        expected = "<s>" + text[:999]
        ids = bpe_explorer.load(tmp_path / name).encode(expected, specials=True)
        assert trained.decode(ids) == expected.encode()
    assert ids.tolist() == tokenizers.Tokenizer.from_file(str(tmp_path / name)).encode(expected).ids


def test_a_notebook_gets_coloured_tokens_and_the_diagram(five):
    fills = {each.get("fill") for each in ElementTree.fromstring(five.split("talking")._repr_svg_()).iter()}
    assert len(fills) >= 5  # the page, the ink, and three tokens
    html = five.explain("talking")._repr_html_()
    assert html.count("<svg") == 2 and "<li>" in html and "too-rare" not in html
    assert html.index("occurs twice in the corpus, too rarely") < html.index("<svg")
    assert five.explain("")._repr_html_() is None


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda _: bpe_explorer.train("some words to train on"), "give it as text="),
        (lambda _: bpe_explorer.train(), "Give files"),
        (lambda _: bpe_explorer.train(text="a", vocab_size=300, merges=3), "not both"),
        (lambda _: bpe_explorer.train(text="a", preset="gpt9"), "gpt9"),
        (lambda _: bpe_explorer.train(text="a", model="bert"), "bert"),
        (lambda _: bpe_explorer.train(text="a", ties="coin"), "coin"),
        (lambda _: bpe_explorer.load("no-such-file.json"), "no-such-file.json"),
        (lambda _: bpe_explorer.load(""), "path is empty"),
        (lambda _: bpe_explorer.train(text=["a", "b"]), "one string"),
        (lambda _: bpe_explorer.train(text="a", vocab_size=1e3), "vocab_size must be a whole number"),
        (lambda five: five.encode("a", step=1.5), "step must be a whole number, not 1.5"),
        (lambda five: five.decode([99]), "99"),
        (lambda five: five.explain("a", step=7), "7"),
        (lambda five: five.save("a.bpex", step=1), "keeps every merge"),
    ],
)
def test_a_mistake_is_named(five, call, cause):
    with pytest.raises(UserError, match=cause):
        call(five)


def short_texts():
    parts = [
        "",
        " ",
        "  ",
        "\n",
        "\r\n",
        "the",
        " of the",
        "12",
        "'s",
        "é",
        "\u0301",
        "🐟",
        "\0",
        "魚",
        "<s>",
    ]
    parts += ["<|endoftext|>", "[CLS]", "<mask>", "."]
    chance = random.Random(3)
    return ["".join(chance.choices(parts, k=chance.randrange(5))) for _ in range(150 if THOROUGH else 30)]


def assert_a_batch_is_each_text_alone(tokenizer):
    texts = short_texts()
    for options in ({}, {"specials": True, "template": True}, {"step": tokenizer.last_step // 2}):
        batch = [each.tolist() for each in tokenizer.encode_batch(iter(texts), **options)]
        assert batch == [tokenizer.encode(text, **options).tolist() for text in texts]
    assert tokenizer.encode_batch([]) == []


def test_a_batch_of_an_opened_tokenizer_and_its_pickle(model_files):
    for name, path in model_files.items():
        assert_a_batch_is_each_text_alone(tokenizer := bpe_explorer.load(path, pattern=PATTERNS.get(name)))
        copy, text = pickle.loads(pickle.dumps(tokenizer)), " ".join(short_texts())
        assert copy.encode(text).tolist() == tokenizer.encode(text).tolist() and repr(copy) == repr(tokenizer)


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram", "boundless", "word", "char", "byte"])
@pytest.mark.parametrize("preset", ["gpt4o", "classic", "subword-nmt", "sentencepiece", "raw"])
def test_a_batch_of_a_trained_tokenizer(model, preset):
    text = sample_text("library")[:6000]
    assert_a_batch_is_each_text_alone(
        bpe_explorer.train(text=text, model=model, preset=preset, vocab_size=700)
    )


def test_each_text_of_a_batch_gets_the_space_that_only_a_start_gets(tmp_path):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE({"▁": 0, "a": 1, "▁a": 2}, [("▁", "a")]))
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="first")
    reference.add_special_tokens(["<s>"])
    reference.save(str(path := tmp_path / "tokenizer.json"))
    texts = ["a", "", "a<s>a", "<s>a", "a"]
    batch = bpe_explorer.load(path).encode_batch(texts, specials=True)
    assert [each.tolist() for each in batch] == [each.ids for each in reference.encode_batch(texts)]


def test_a_pickle_keeps_the_counts_and_the_reasons(five):
    five.encode("talking")
    copy = pickle.loads(pickle.dumps(five))
    assert copy.merges == five.merges and copy.explain("tall").boundaries == five.explain("tall").boundaries


def test_a_step_has_its_candidates_words_and_changes(five):
    step = five.step(1, top=3)
    assert (step.merge.token.text, step.tied) == ("in", False)
    assert [(pair.left.text + pair.right.text, pair.count) for pair in step.candidates] == [
        ("in", 28),
        ("ng", 22),
        ("al", 21),
    ]
    assert [(word.count, word.occurrences) for word in step.words] == [(10, 2), (6, 1), (2, 1)]
    assert ("in", "g", 0, 22) in [
        (each.left.text, each.right.text, each.before, each.after) for each in step.changes
    ]
    assert len(five.step(1, top=0).candidates) == 17 and "10 × 2" in step.svg()
    with pytest.raises(bpe_explorer.UserError, match="no merge 0"):
        five.step(0)


def test_everything_public_is_documented():
    for name in set(bpe_explorer.__all__) - {"__version__"}:
        public = getattr(bpe_explorer, name)
        members = [each for key, each in vars(public).items() if not key.startswith("_")]
        assert all(map(inspect.getdoc, [public, *members])), name


def test_using_it_imports_no_qt():
    program = """if True:
        import sys, bpe_explorer
        word = bpe_explorer.train(text="low lower lowest").explain(" lowly")
        word.svg(), word.html(), word._repr_html_(), word.tokens.svg()
        print([name for name in sys.modules if name.startswith(("PySide6", "shiboken6", "pyqtgraph"))])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_every_result_can_be_pickled(five):
    def copy(result):
        return pickle.loads(pickle.dumps(result))

    split, why, step = five.split("talking", step=3), five.explain("talking", step=4), five.step(1, top=2)
    assert list(copy(split)) == list(split) and copy(split).svg() == split.svg()
    assert copy(why).boundaries == why.boundaries and list(copy(why.tokens)) == list(why.tokens)
    assert copy(step).candidates == step.candidates
    records = [five.check([("a", "l")]), five.tokens, five.merges, why.summary, why.rounds, step.changes]
    assert copy(records) == records


def test_every_error_can_be_pickled(tmp_path):
    (tmp_path / "a.csv").write_text("question,answer\nWhy so?,Just so.\n")
    with pytest.raises(UserError, match="several fields") as caught:
        bpe_explorer.train(tmp_path / "a.csv")
    for error in (caught.value, NotText("a", "empty"), NestedTooDeep("a", 3), RuleError("No.", 2)):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"column": 3}, "column must be a str, not the int 3"),
        ({"special_tokens": [b"<s>"]}, "Each of special_tokens must be a str, not the bytes b'<s>'"),
        ({"special_tokens": None}, "Each of special_tokens must be a str, not None"),
        ({"pattern": re.compile("a")}, "pattern must be a str, not the Pattern"),
        ({"preset": None}, "preset must be a str"),
        ({"model": ["bpe"]}, "model must be a str"),
        ({"ties": 1}, "ties must be a str"),
        ({"encoding": b"utf-8"}, "encoding must be a str"),
        ({"merges": True}, "merges must be a whole number"),
        ({"files": [3]}, "A path must be a str or a Path, not the int 3"),
        ({"files": b"a.txt"}, "A path must be a str or a Path, not the bytes"),
        ({"files": ""}, "The path is empty"),
    ],
)
def test_a_wrong_type_is_named_at_once(arguments, cause):
    with pytest.raises(UserError, match=cause):
        bpe_explorer.train(text="low lower", **arguments)


def test_save_and_load_check_their_arguments(five, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for use in (five.save, bpe_explorer.load):
        for path, cause in (("", "The path is empty"), (None, "not None"), ("a\0.bpex", "NUL")):
            with pytest.raises(UserError, match=cause):
                use(path)
    with pytest.raises(UserError, match="format must be a str"):
        five.save("a.json", format=1)
    assert not list(tmp_path.glob("*.json"))
