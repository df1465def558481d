import json
from functools import cache

import pytest
import tokenizers
from hypothesis import given
from support import FRAGMENTS, sample_text, trained, tricky_text

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import finish
from bpe_explorer.core.settings import PRESETS
from bpe_explorer.formats.tokenizer_json import read_tokenizer_json, write_tokenizer_json

CASES = [(preset, None) for preset in PRESETS] + [
    ("gpt2", r"\d{1,2}+|(?:a|s){2}+|\w+$|^\s|[\w']+"),
    ("gpt2", r"(?i)'LL|(?P<word>\b\pL+\b)|[\xa0\]&[]+|\W{2}?|\U0001F98A\Z"),
    ("raw", r"(?=[A-Z])|\B\d"),
    ("subword-nmt", "gpt4"),
    ("subword-nmt", "whitespace"),
    ("sentencepiece", "whitespace"),
]


def exported(tokenizer):
    return finish(write_tokenizer_json(tokenizer))


@cache
def three_ways(preset, pattern):
    """Ours, Hugging Face's reading of the export, and our own reading of it."""
    known = [fragment for fragment in FRAGMENTS if fragment not in "я🦊\r\n\0"]
    corpus = " ".join(first + second for first in known for second in known) + " a\n\nb"
    ours = trained(corpus, preset, pattern=pattern, merges=900, min_count=1, specials=("!!", "!!.")).tokenizer
    data = exported(ours)
    return ours, tokenizers.Tokenizer.from_str(data.decode()), finish(read_tokenizer_json(data, "ours.json"))


@pytest.mark.parametrize(("preset", "pattern"), CASES)
@given(text=tricky_text)
def test_hugging_face_gives_our_ids_and_so_does_the_file_opened_again(preset, pattern, text):
    ours, theirs, reopened = three_ways(preset, pattern)
    text += "!!" + text[::-1]
    ids = ours.encode(text, specials=True).tolist()
    assert theirs.encode(text).ids == ids
    assert reopened.encode(text, specials=True).tolist() == ids


@pytest.mark.parametrize("preset", PRESETS)
def test_hugging_face_decodes_as_we_do(preset):
    text = sample_text("languages")[::5]
    ours = trained(text, preset, merges=100).tokenizer
    ids = ours.encode(text).tolist()
    assert tokenizers.Tokenizer.from_str(exported(ours).decode()).decode(ids) == ours.decode(ids).decode()


@pytest.mark.parametrize("preset", ["classic", "subword-nmt", "raw"])
def test_a_learned_unk_is_not_the_unknown_token(preset):
    ours = trained("<unk> <unk>s <unk>t <unk>u", preset).tokenizer
    assert tokenizers.Tokenizer.from_str(exported(ours).decode()).encode("<unk>s z").ids == list(
        ours.encode("<unk>s z")
    )


@pytest.mark.parametrize(
    ("preset", "settings", "cause"),
    [
        ("gpt2", {"pattern": r"\X"}, r"do not read \\X"),
        ("gpt2", {"pattern": r"(?s).+"}, r"do not read \(\?s\)"),
        ("gpt2", {"pattern": r"(a)\1"}, r"do not read \\1"),
        ("gpt2", {"specials": ("Ġ",)}, "both be spelled 'Ġ'"),
        ("classic", {"pattern": "gpt2"}, "only with the whitespace pattern"),
    ],
)
def test_what_the_format_cannot_say_is_refused(preset, settings, cause):
    with pytest.raises(UserError, match=cause):
        exported(trained("aa aa", preset, **settings).tokenizer)


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document.update(normalizer={"type": "Lowercase"}),
        lambda document: document["model"].update(ignore_merges=True),
        lambda document: document["model"]["merges"].reverse(),
        lambda document: document["model"]["vocab"].update(a=10**12),
        lambda document: document.pop("model"),
    ],
)
def test_a_file_that_would_give_other_ids_is_refused(change):
    document = json.loads(exported(trained("aab aab", "gpt2").tokenizer))
    change(document)
    with pytest.raises(UserError, match=r"other\.json is not a tokenizer\.json exported by"):
        finish(read_tokenizer_json(json.dumps(document).encode(), "other.json"))
