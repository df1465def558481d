"""A lesson from anywhere: what it may read, and the line that each of its mistakes is put on."""

import codecs
import gzip

import pytest
from support import make_link

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.lessons.facts import FACTS
from bpe_explorer.project.files.lesson_file import looks_like_lesson
from bpe_explorer.project.resource_folder import RESOURCES
from bpe_explorer.ui.lessons.file_loading import read_and_prepare

# The corpus has lines that look like keys, and a comment has an odd quote. Neither may shift a line's number.
LESSON = """\
title = "Endings"  # the class's first
[tokenizers.small]
corpus_text = '''
newest newest newest café
[[pages]]
step = 1
'''
preset = "classic"
merges = 3

[[pages]]
heading = "One"
text = "newest"
say = "It is {split}."

[[pages]]
heading = "Two"
panels = [
  "why_not",
  "merges",
]
step = 2
say = '''
First {count}.

Then {merges}.
'''
"""
CORPUS = LESSON[LESSON.index("corpus_text") : LESSON.index("preset")]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret.txt").write_text("secret secret")
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


def scenes_of(folder, source):
    path = folder / "lesson.toml"
    path.write_bytes(source.encode() if isinstance(source, str) else source)
    assert looks_like_lesson(path)
    return finish(read_and_prepare(path)).scenes


def said(folder, source):
    return [str(paragraph) for scene in scenes_of(folder, source) for paragraph in scene.paragraphs]


def refusal(folder, old, new):
    assert LESSON.count(old) == 1
    with pytest.raises(UserError) as refused:
        scenes_of(folder, LESSON.replace(old, new))
    return str(refused.value)


@pytest.mark.parametrize(
    "saved",
    [
        LESSON.encode(),
        codecs.BOM_UTF8 + LESSON.replace("\n", "\r\n").encode(),
        LESSON.replace("\n", "\r\n").encode("utf-16"),
        LESSON.replace("\n\nThen", "\n  \nThen").rstrip().encode(),
    ],
    ids=["plain", "Notepad", "UTF-16", "stray spaces"],
)
def test_it_opens_the_same_however_it_was_saved(folder, saved):
    """e + s and s + t each occur 4 times, with "pages" and "step". Then n + e is the first with 3."""
    assert said(folder, saved) == ["It is “new” “es” “t” “</w>”.", "First 5 tokens.", "Then 2 merges."]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"Two"', "Two", 17, "straight quotes"),
        ('"Two"', "“Two”", 17, "straight quotes"),
        (' "Two"', '\xa0"Two"', 17, "no-break space"),
        ('"Two"', '"Two', 17, "not valid TOML"),
        ('"why_not",', '"why_not"', 20, "begins on line 18"),
        ("{merges}.\n'''", "{merges}.", 23, "not valid TOML"),
        ("step = 2", "step = 2\nstep = 3", 23, "only once"),
        ("step = 2", "step = " + "[" * 2000, 22, "too many brackets"),
        ("step = 2", "step = " + "9" * 5000, 22, "not valid TOML"),
        ("title =", "titel =", 1, "Did you mean “title”?"),
        ("merges = 3", "merge = 3", 9, "Did you mean “merges”?"),
        ("step = 2", "colour = 2", 22, "Choose from heading, say"),
        ('[[pages]]\nheading = "Two"', '[[page]]\nheading = "Two"', 16, "Did you mean “pages”?"),
        ('heading = "Two"\n', "", 16, "needs the key “heading”"),
        ("[tokenizers.small]", "[tokenizers]", 3, "[tokenizers.first]"),
        (CORPUS, "", 2, "exactly one of"),
        ("merges = 3", 'corpus = "a.txt"', 9, "exactly one of"),
        (CORPUS, 'corpus = "poem.txt"\n', 3, "no file “poem.txt”"),
        (CORPUS, 'corpus_text = " "\n', 3, "empty"),
        (CORPUS, 'corpus_words = { low = "5" }\n', 3, "whole number"),
        (CORPUS, "corpus_words = { low = 9_000_000_000 }\n", 3, "up to 5.0 MB"),
        ("merges = 3", 'merges = "3"', 9, "whole number"),
        ("merges = 3", "merges = true", 9, "whole number"),
        ("merges = 3", "min_count = 0", 9, "at least 1"),
        ("merges = 3", 'pattern = "("', 9, "pattern"),
        ("merges = 3", 'model = "gpt"', 9, "no model"),
        ("merges = 3", "vocabulary_size = 2", 2, "vocabulary"),
        ('"classic"', '"clasic"', 8, "no preset"),
        ('"Two"', "2", 17, "text in quotes"),
        ('"merges",', '"wh",', 20, "no panel “wh”. Did you mean “why”?"),
        ('"merges",', "3,", 18, "list of one or more texts"),
        ("step = 2", 'measure = "size"', 22, "no measure"),
        ("step = 2", 'tokenizers = ["big"]', 22, "no tokenizer “big”"),
        ("step = 2", "step = 4", 22, "made 3 merges"),
        ("step = 2", "step = -1", 22, "whole number"),
        ("step = 2", 'step = "n"', 22, "No merge makes"),
        ("step = 2", 'token = "zz"', 22, "no token “zz”"),
        ("step = 2", 'word = "oldest"', 22, "does not have the word"),
        ("step = 2", 'predict = "yes"', 22, "true or false"),
        ("step = 2", "predict = true", 22, "earlier “step”"),
        ("step = 2", 'held_out = "gone.txt"', 22, "no file"),
        ("{merges}", "{merjes}", 26, "Did you mean “merges”?"),
        ("{merges}", "{merges 3}", 26, "takes only"),
        ("{merges}", "{made}", 26, "takes one token"),
        ("{merges}", "{count two words}", 26, "in quotes"),
        ("{merges}", "{made zz}", 26, "no token “zz”"),
        ("{merges}", "{count by=big}", 26, "no tokenizer “big”"),
        ("{merges}", "{count step=9}", 26, "no step 9"),
        ("{merges}", "{count step=x}", 26, "whole number"),
        ("{merges}", "{longest_match z}", 26, "No token"),
        ("{merges}", "{count don't}", 26, "not closed"),
        ("{merges}", "`es", 26, "not closed"),
        ("{merges}", "{}", 26, "no fact"),
        ("{merges}", "{count.__class__}", 26, "no fact"),
        ("{merges}", "{cost ../samples/code}", 26, "no language"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_names_its_line(folder, old, new, line, words):
    message = refusal(folder, old, new)
    assert message.startswith(f"line {line}: ") and words in message, message


@pytest.mark.parametrize(
    "name", ["../secret.txt", r"..\secret.txt", "{full}", "C:secret.txt", "link", "up/secret.txt"]
)
def test_nothing_outside_the_folder_is_read(folder, name):
    if name in ("link", "up/secret.txt"):
        make_link(folder / "link", folder.parent / "secret.txt")
        make_link(folder / "up", folder.parent)
    name = name.format(full=folder.parent / "secret.txt")
    for old, new in [
        (CORPUS, f"corpus = '{name}'\n"),
        ("step = 2", f"held_out = '{name}'"),
        ("{merges}", f'{{bytes_per_token "{name}"}}'),
    ]:
        message = refusal(folder, old, new)
        assert "own folder" in message or "leads out of the lesson's folder" in message


def test_a_corpus_may_be_a_file_in_the_folder_or_a_sample(folder):
    (folder / "texts").mkdir()
    (folder / "texts/poem.txt").write_bytes("été été\r\nété".encode("utf-16"))
    lesson = LESSON.replace("{split}", "{occurs été}, {occurs walk}, {corpus_size}")
    own = lesson.replace(CORPUS, "corpus = 'texts\\poem.txt'\n")
    assert said(folder, own)[0] == "It is 3 times, 0 times, 17 bytes."
    sample = lesson.replace(CORPUS, "corpus = 'samples/five_words.txt'\n")
    assert said(folder, sample)[0].startswith("It is 0 times, 11 times")


def test_a_guessed_encoding_is_noted(folder):
    french = "Le maître a expliqué à ses élèves où était la forêt, près de l'école. " * 5
    first, second = scenes_of(folder, LESSON.replace("First", french).encode("cp1252"))
    assert "maître" in str(second.paragraphs[0]) and not second.notes
    assert "lesson.toml was read as Windows-1252, which is a guess" in first.notes[0]


def test_what_is_too_large_is_refused(folder):
    (folder / "big.gz").write_bytes(gzip.compress(b"word " * 1_000_001))
    assert refusal(folder, CORPUS, "corpus = 'big.gz'\n").startswith(
        "line 3: A text in a lesson may have up to"
    )
    assert "up to 1.0 MB" in refusal(folder, "café", "café " * 200_000)
    assert "up to 10,000 characters" in refusal(folder, "First", "x" * 10_000)


def test_braces_and_backslashes_can_be_shown(folder):
    lesson = LESSON.replace("First {count}.", r"""`{0.__class__}` {characters "}"} {characters \xf0}""")
    assert said(folder, lesson)[1] == "“{0.__class__}” 1 character 4 characters"


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram", "boundless", "word", "char", "byte"])
def test_every_fact_of_every_model_is_worked_out_or_refused_on_its_line(folder, model):
    arguments = {"bytes_per_token": "samples/five_words.txt", "cost": "Thai", "occurs": "a"}
    arguments |= dict.fromkeys(["made", "pair", "pair_count", "longest_match"], "in")
    top = f"title = ''\n[tokenizers.one]\ncorpus = 'samples/five_words.txt'\nmodel = '{model}'\n[[pages]]\n"
    for fact in FACTS.keys() - {"chat_tokens", "chat_overhead"}:  # These two start a process.
        try:
            assert said(
                folder, f"{top}heading = ''\ntext = 'walk'\nsay = '{{{fact} {arguments.get(fact, '')}}}'"
            )[0]
        except UserError as error:
            assert model != "bpe" and str(error).startswith("line 8: ") and "token" in str(error)


def test_other_toml_is_no_lesson(folder):
    (folder / "site.toml").write_text('title = "My site"\n[[pages]]\nname = "Home"\n')
    (folder / "notes.md").write_text(LESSON, "utf-8")
    (folder / "saved.TOML.txt").write_text(LESSON, "utf-8")
    assert not any(map(looks_like_lesson, [folder / "site.toml", folder / "notes.md", folder / "gone.toml"]))
    assert not looks_like_lesson(RESOURCES.parent / "pyproject.toml")
    assert looks_like_lesson(folder / "saved.TOML.txt")
