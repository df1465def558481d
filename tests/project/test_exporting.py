import base64
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from functools import cache

import pytest
import tokenizers
import transformers
from model_files import NAMES, PATTERNS, without_added
from references import FAMILIES, HuggingFace, Tiktoken, assert_same, family_json, generated_texts, read
from subword_nmt.apply_bpe import BPE
from support import FRAGMENTS, five_words, loaded, sample_text, trained

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import PRESETS
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.files.saving import save
from bpe_explorer.project.project import Project

TRAINED = [(preset, None) for preset in PRESETS] + [
    ("gpt2", r"\d{1,2}+|(?:a|s){2}+|\w+$|^\s|[\w']+"),
    ("gpt2", r"(?i)'LL|(?P<word>\b\pL+\b)|[\xa0\]&[]+|\W{2}?|\U0001F98A\Z"),
    ("raw", r"(?=[A-Z])|\B\d"),
    ("classic", "spaces"),
    ("subword-nmt", "gpt4"),
    ("subword-nmt", "whitespace"),
    ("sentencepiece", "whitespace"),
]
OPENED = [name for name in NAMES if name not in (*FAMILIES, "unigram")]
TEXTS = generated_texts(["!!", "!!.", "<s>", "</s>", " Sea "], count=100)


@cache
def trained_on_fragments(preset, pattern=None):
    known = [fragment for fragment in FRAGMENTS if fragment not in "я🦊\r\n\0"]
    corpus = " ".join(first + second for first in known for second in known) + " a\n\nb"
    return trained(corpus, preset, pattern=pattern, merges=900, min_count=1, specials=("!!", "!!."))


def project_of(case, model_files):
    if case in FAMILIES:
        return Project.of(case, read(family_json(case)))
    return (
        finish(open_project(model_files[case], PATTERNS.get(case)))
        if case in NAMES
        else trained_on_fragments(*case)
    )


def exported(project, path, name=None, step=None):
    finish(save(project, path, name, step))
    return path


def ids_of(tokenizer, **options):
    return [tokenizer.encode(text, specials=True, template=True, **options).tolist() for text in TEXTS]


@pytest.mark.parametrize("case", [*TRAINED, *FAMILIES, *OPENED], ids=str)
def test_hugging_face_gives_our_ids_and_so_does_the_file_opened_again(case, model_files, tmp_path):
    project = project_of(case, model_files)
    ours = project.tokenizer
    for step in {ours.last_step // 3, ours.last_step}:
        path = exported(project, tmp_path / "ours.json", step=step)
        theirs, again = HuggingFace(path.read_bytes()), loaded(path)
        assert [theirs.encode(text, True, True) for text in TEXTS] == ids_of(ours, step=step) == ids_of(again)
    again = loaded(exported(project, tmp_path / "ours.json"))
    assert again.merges.tolist() == ours.merges.tolist()
    assert [(each.id, each.special) for each in again.pipeline.added] == sorted(
        (each.id, each.special) for each in ours.pipeline.added
    )


_IN_VERSION_1 = """
import json, sys, tokenizers
assert tokenizers.__version__.startswith("1."), tokenizers.__version__
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
tokenizer.save(sys.argv[2])
compiled = tokenizer.compile()
json.dump([compiled.encode(text).ids for text in json.load(sys.stdin)], sys.stdout)
"""


@pytest.mark.parametrize(
    "case", [*TRAINED, *OPENED, "gpt2", "llama3", "llama2", "gemma", "clip", "bert", "t5"], ids=str
)
def test_tokenizers_1_gives_our_ids_and_what_it_saves_opens_here(case, model_files, tmp_path):
    if not (library := os.environ.get("BPE_EXPLORER_TOKENIZERS_1")):
        pytest.skip("set BPE_EXPLORER_TOKENIZERS_1 to a folder with tokenizers 1.0 in it to run this")
    project = project_of(case, model_files)
    ours, saved = project.tokenizer, tmp_path / "saved.json"
    for step in {ours.last_step // 3, ours.last_step}:
        command = [
            sys.executable,
            "-c",
            _IN_VERSION_1,
            exported(project, tmp_path / "a.json", step=step),
            saved,
        ]
        environment = os.environ | {"PYTHONPATH": library}
        result = subprocess.run(
            command, input=json.dumps(TEXTS), env=environment, capture_output=True, text=True
        )
        assert not result.stderr
        assert json.loads(result.stdout) == ids_of(ours, step=step) == ids_of(bpe_explorer.load(saved))


@pytest.mark.parametrize("preset", PRESETS)
def test_hugging_face_decodes_as_we_do_and_the_tokens_read_the_same_again(preset, tmp_path):
    text = sample_text("languages")[::5]
    ours = (project := trained(text, preset, merges=100)).tokenizer
    ids, path = ours.encode(text).tolist(), exported(project, tmp_path / "a.json")
    assert tokenizers.Tokenizer.from_file(str(path)).decode(ids) == ours.decode(ids).decode()
    assert list(map(loaded(path).token, range(ours.size))) == list(map(ours.token, range(ours.size)))


@pytest.mark.parametrize("preset", ["classic", "subword-nmt", "raw"])
def test_a_learned_unk_is_not_the_unknown_token(preset, tmp_path):
    project = trained("<unk> <unk>s <unk>t <unk>u", preset)
    theirs = tokenizers.Tokenizer.from_file(str(exported(project, tmp_path / "a.json")))
    assert theirs.encode("<unk>s z").ids == list(project.tokenizer.encode("<unk>s z"))


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (("gpt4o",), None),
        ("bert", None),
        ("sentencepiece", None),
        (("gpt2",), "vocab-merges"),
        ("gguf", "vocab-merges"),
    ],
    ids=str,
)
def test_auto_tokenizer_loads_the_folder(case, name, model_files, tmp_path):
    project = project_of(case, model_files)
    step = project.tokenizer.last_step // 2
    folder = exported(project, tmp_path / "new", name, step)
    theirs, expected = (
        transformers.AutoTokenizer.from_pretrained(folder),
        ids_of(project.tokenizer, step=step),
    )
    assert list(map(theirs.encode, TEXTS)) == expected == ids_of(bpe_explorer.load(folder))


def test_a_folder_keeps_the_chat_template_and_the_special_tokens_roles(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(family_json("llama3"))
    (tmp_path / "tokenizer_config.json").write_text(
        '{"bos_token": {"content": "<s>"}, "tokenizer_class": "Other"}'
    )
    (tmp_path / "chat_template.jinja").write_text("{{ bos_token }}{{ messages[0].content }}")
    theirs = transformers.AutoTokenizer.from_pretrained(
        exported(finish(open_project(tmp_path)), tmp_path / "new")
    )
    assert theirs.apply_chat_template([{"role": "user", "content": "Hi"}], tokenize=False) == "<s>Hi"


@pytest.mark.parametrize("case", [("gpt4o",), ("gpt2",), ("bytes",), "tekken", "minbpe", "gguf"], ids=str)
def test_tiktoken_gives_our_ids_and_the_ranks_open_again_with_their_specials(case, model_files, tmp_path):
    project = project_of(case, model_files)
    for step in (project.tokenizer.last_step // 2, project.tokenizer.last_step):
        path = exported(project, tmp_path / "a.tiktoken", step=step)
        ranks = {
            base64.b64decode(token): int(rank)
            for token, rank in map(bytes.split, path.read_bytes().splitlines())
        }
        told = json.loads((tmp_path / "a.tiktoken.json").read_text("utf-8"))
        theirs = Tiktoken(ranks, told["pat_str"], told["special_tokens"])
        # tiktoken does not say which of two overlapping special tokens wins.
        texts = [text.replace("!!.", "") for text in TEXTS]
        assert [theirs.encode(text, True) for text in texts] == [
            project.tokenizer.encode(text, step=step, specials=True).tolist() for text in texts
        ]
        assert_same(again := loaded(path), theirs, texts)
        assert again.template == project.tokenizer.template


@pytest.mark.parametrize("preset", ["subword-nmt", "classic"])
def test_subword_nmt_splits_as_we_do_and_the_codes_open_again_with_our_ids(preset, tmp_path):
    project = trained(sample_text(), preset, merges=400, specials=("<s>",))
    path = exported(project, tmp_path / "a.codes", step=300)
    theirs = BPE(io.StringIO(path.read_text("utf-8")))
    for line in sample_text("library").splitlines()[:40]:
        tokens = (
            project.tokenizer.token(token).data.decode() for token in project.tokenizer.encode(line, step=300)
        )
        assert list(filter(None, tokens)) == theirs.segment(line).replace("@@ ", " ").split()
    assert ids_of(bpe_explorer.load(path)) == ids_of(project.tokenizer, step=300)


def test_the_merge_table_as_csv_keeps_text_as_text(tmp_path):
    def rows(project, **options):
        with exported(project, tmp_path / "a.csv", **options).open(
            encoding="utf-8-sig", newline=""
        ) as stream:
            return [
                [row[key] for key in ("step", "left", "right", "token", "id", "count")]
                for row in csv.DictReader(stream)
            ]

    assert rows(five_words(), step=2) == [
        ["1", "i", "n", "in", "12", "28"],
        ["2", "in", "g", "ing", "13", "22"],
    ]
    assert [row[3] for row in rows(trained('=1,"\n=1,"\n', "bytes"))] == ["'=1", "'=1,", "'=1,\"", "'=1,\"↵"]


def reordered(family):
    document = json.loads(without_added(family))
    document["model"]["merges"].reverse()
    return Project.of(family, read(document))


def with_unreachable_token():
    """With a+m first, the merges never make ram. tiktoken would look it up."""
    document = json.loads(without_added("gpt2"))
    alphabet = [token for token in document["model"]["vocab"] if len(token) == 1]
    vocab = {token: at for at, token in enumerate(["<unk>", *alphabet, "am", "ra", "ram"])}
    document["model"] |= {"vocab": vocab, "merges": ["a m", "r a", "ra m"]}
    return Project.of("ram", read(document))


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda _: trained("aa aa", "gpt2", pattern=r"\X"), "huggingface", r"do not read \\X"),
        (lambda _: trained("aa aa", "gpt2", pattern=r"(?s).+"), "huggingface", r"do not read \(\?s\)"),
        (lambda _: trained("aa aa", "gpt2", pattern=r"(a)\1"), "huggingface", r"do not read \\1"),
        (lambda _: trained("aa aa", "gpt2", specials=("Ġ",)), "huggingface", "both be spelled 'Ġ'"),
        (
            lambda _: trained("aa aa", "classic", pattern="gpt2"),
            "huggingface",
            "only with the whitespace pattern",
        ),
        (lambda files: project_of("unigram", files), "huggingface", "character map"),
        (lambda _: five_words(), "tiktoken", "only byte-level"),
        (lambda files: project_of("smollm", files), "tiktoken", "one pattern"),
        (lambda _: reordered("gpt2"), "tiktoken", "another order"),
        (
            lambda _: with_unreachable_token(),
            "tiktoken",
            "would give other ids: in 'ram', 259 where this gives",
        ),
        (lambda _: trained("aa aa", "gpt4o"), "vocab-merges", "hold no pattern"),
        (lambda _: trained("aa aa", "gpt2", "unigram"), "vocab-merges", "only BPE, and this is a Unigram"),
        (lambda _: trained("aa aa", "gpt2"), "subword-nmt", "end-of-word marker"),
        (
            lambda _: Project.of("lower case", read(without_added("gpt1"))),
            "subword-nmt",
            "would give other ids",
        ),
        (lambda files: project_of("bert", files), "csv", "no merges"),
    ],
)
def test_what_a_format_cannot_say_is_refused_and_nothing_is_written(make, name, cause, model_files, tmp_path):
    with pytest.raises(UserError, match=f"Cannot export as .*{cause}"):
        exported(make(model_files), tmp_path / "out", name)
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_the_files_it_came_from(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(family_json("gpt2"))
    with pytest.raises(UserError, match="Choose another name"):
        exported(finish(open_project(tmp_path)), tmp_path, step=3)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [family_json("gpt2")]


def test_an_export_never_replaces_the_same_models_other_files(model_files, tmp_path):
    shutil.copy(model_files["sentencepiece"], tmp_path)
    (tmp_path / "tokenizer.json").write_text("the model's own")
    with pytest.raises(UserError, match="Choose another name"):
        exported(finish(open_project(tmp_path / "tokenizer.model")), tmp_path, step=3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tokenizer.json", "tokenizer.model"]


def test_a_folder_gives_well_known_tokens_their_roles(model_files, tmp_path):
    folder = exported(project_of("sentencepiece", model_files), tmp_path / "new")
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    assert (theirs.unk_token_id, theirs.bos_token_id, theirs.eos_token_id) == (0, 1, 2)
