"""A model's folder gives the ids of AutoTokenizer, or else is refused or has a note."""

import json
import os
import shutil
from pathlib import Path

import pytest
import transformers
from class_folders import CASES, Transformers, config_of, files_of, write_folder
from command_line import run_for_text
from references import HuggingFace, SentencePiece, assert_same, family_json, generated_texts
from support import RELEASED, loaded
from transformers.models.auto import tokenization_auto

import bpe_explorer
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.formats.classes.model_types import class_for, overrules_config
from bpe_explorer.formats.classes.table import CLASSES, GENERAL
from bpe_explorer.formats.model_folder import MISTRAL_TYPES
from bpe_explorer.project.files.opening import open_project

AWKWARD = "  The ``Café''  cafe\u0301 ﬁ½ 12345  6 東京 sea<sep>!\tI'LL\n\n x\u200b\xa0▁ <|endoftext|> <s>a  "


def ids_of(path, text):
    return loaded(path).encode(text, specials=True, template=True).tolist()


def run(*arguments):
    result = run_for_text(*arguments)
    result.check_returncode()
    return result


def notes_of(path):
    return " ".join(loaded(path).details.notes)


def assert_as_transformers(folder):
    ours = loaded(folder)
    theirs = Transformers(folder)
    added = theirs.tokenizer.get_added_vocab()
    assert {token.content: token.id for token in ours.pipeline.added} == added
    each_added = "".join(f"{content}a {content} " for content in added)
    assert_same(ours, theirs, ["", AWKWARD, each_added, generated_texts(added, count=100)[-2]], decodes=False)
    return ours, theirs.tokenizer


@pytest.mark.parametrize(("name", "kind", "settings"), CASES, ids=[case[0] for case in CASES])
def test_each_class_gives_the_ids_of_transformers(name, kind, settings, tmp_path):
    folder = write_folder(tmp_path / "own files", files_of(kind), config_of(name, **settings))
    ours, theirs = assert_as_transformers(folder)
    assert not ours.details.notes or kind == "json"
    if not CLASSES[name].is_plain_python:
        theirs.save_pretrained(tmp_path / "saved")
        assert_as_transformers(tmp_path / "saved")


def test_every_class_in_the_table_is_tried():
    assert {name for name, row in CLASSES.items() if row is not GENERAL} <= {case[0] for case in CASES}


def test_each_model_type_has_the_class_that_transformers_gives_it():
    for model_type, name in tokenization_auto.TOKENIZER_MAPPING_NAMES.items():
        if key := class_for(model_type):
            general = ("TokenizersBackend", "MistralCommonBackend")
            assert name in (
                general if CLASSES[key] is GENERAL else (f"{key}Tokenizer", f"{key}TokenizerFast")
            )
            overrules = model_type in tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS
            assert overrules_config(model_type) == overrules


@pytest.mark.parametrize(
    ("kind", "model_config", "config"),
    [
        ("sentencepiece.bpe.model", {"model_type": "xlm-roberta"}, None),
        ("sentencepiece.bpe.model", {"model_type": "bert", "tokenizer_class": "XLMRobertaTokenizer"}, {}),
        ("sentencepiece.bpe.model", {"model_type": "xlm-roberta"}, config_of("Camembert")),
        ("bytes", {"model_type": "qwen2"}, config_of("GPT2")),
        ("llama", {"model_type": "mistral"}, config_of("Llama")),
        ("llama", {"model_type": "llama"}, {}),
        ("wordpiece", {"model_type": "electra"}, None),
    ],
)
def test_the_models_own_config_has_its_say_in_the_class(kind, model_config, config, tmp_path):
    assert_as_transformers(write_folder(tmp_path, files_of(kind) | {"config.json": model_config}, config))


@pytest.mark.parametrize(
    ("family", "name"),
    [("llama2", "Llama"), ("llama3", "Llama"), ("llama3", "GPT2"), ("smollm", "GPTNeoX"), ("t5", "T5")],
)
def test_a_folder_follows_its_class_and_a_tokenizer_json_follows_itself(family, name, tmp_path):
    write_folder(tmp_path, {"tokenizer.json": family_json(family)}, config_of(name, add_bos_token=False))
    assert_as_transformers(tmp_path)
    file = tmp_path / "tokenizer.json"
    assert ids_of(file, AWKWARD) == HuggingFace(family_json(family)).encode(AWKWARD, True, True)
    is_overruled = (family, name) != ("llama3", "Llama")
    assert ("Open the model's folder" in notes_of(file)) == is_overruled
    if ids_of(file, AWKWARD) != ids_of(tmp_path, AWKWARD):
        assert "overrules the tokenizer.json" in notes_of(tmp_path)


def test_a_model_file_by_itself_gives_sentencepieces_ids_and_points_to_its_folder(tmp_path):
    files = files_of("sentencepiece.bpe.model")
    file = write_folder(tmp_path, files) / "sentencepiece.bpe.model"
    assert notes_of(file) == ""
    assert "No config names its class" in notes_of(tmp_path)
    write_folder(tmp_path, files, config_of("XLMRoberta"))
    assert loaded(file).encode("the cat").tolist() == SentencePiece(files[file.name]).encode("the cat")
    assert "XLMRobertaTokenizer, may give others" in notes_of(file)


def test_bert_japanese_leaves_a_run_of_kanji_together(tmp_path):
    vocab = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n東京\n東\n京\n"
    config = config_of("BertJapanese", word_tokenizer_type="basic", do_lower_case=False)
    assert ids_of(write_folder(tmp_path, {"vocab.txt": vocab}, config), "東京") == [2, 5, 3]


def test_only_the_classs_own_tokens_are_special(tmp_path):
    write_folder(tmp_path, files_of("bytes"), config_of("Roberta"))
    ids = ids_of(tmp_path, "<|endoftext|>")
    assert len(ids) > 3
    assert ids == Transformers(tmp_path).encode("<|endoftext|>", True, True)


@pytest.mark.parametrize(("listed", "end"), [({}, "<map>"), ({"added_tokens_decoder": {}}, "<config>")])
def test_the_map_of_special_tokens_wins_only_over_an_older_config(listed, end, tmp_path):
    specials_map = {
        "eos_token": {"content": "<map>", "lstrip": True},
        "additional_special_tokens": ["<more>"],
    }
    files = files_of("bytes") | {
        "special_tokens_map.json": specials_map,
        "added_tokens.json": {"<old>": 5000},
    }
    write_folder(tmp_path, files, config_of("GPT2", eos_token="<config>", add_eos_token=True, **listed))
    ours, theirs = assert_as_transformers(tmp_path)
    assert theirs.eos_token == end
    assert ours.decode(ours.template.after) == end.encode()


def test_added_tokens_are_numbered_as_transformers_numbers_them(tmp_path):
    files = files_of("wordpiece") | {"added_tokens.json": {"Later": 5001, "Sooner": 5000}}
    ours, _ = assert_as_transformers(write_folder(tmp_path, files, config_of("Bert")))
    assert "'Sooner' the id 5000" in ours.details.notes[0]


def test_a_chat_template_is_given_the_classs_default_tokens(tmp_path):
    template = "{{ bos_token + messages[0].content + eos_token }}"
    write_folder(tmp_path / "model", files_of("llama"), config_of("Llama", chat_template=template))
    messages = [{"role": "user", "content": "Hi"}]
    (tmp_path / "chat.json").write_text(json.dumps(messages))
    printed = run("compare", tmp_path / "model", "--chat", tmp_path / "chat.json", "--json").stdout
    expected = Transformers(tmp_path / "model").tokenizer.apply_chat_template(messages, return_dict=False)
    assert json.loads(printed)[0]["ids"] == expected


@pytest.mark.parametrize(
    ("kind", "more_files", "config", "note"),
    [
        ("spiece.model", {}, config_of("Reformer"), "the class 'ReformerTokenizer'"),
        ("wordpiece", {}, config_of("RoFormer"), "the class 'RoFormerTokenizer'"),
        ("wordpiece", {"config.json": {"model_type": "funnel"}}, None, "the model type 'funnel'"),
        ("wordpiece", {"config.json": "{"}, {}, "config.json beside it is damaged"),
        ("wordpiece", {}, config_of("GPT2"), "meant for other files"),
        ("wordpiece", {}, config_of("BertJapanese", never_split=["a.b"]), "never_split"),
        ("bytes", {}, config_of("Qwen3_5"), "reads only a tokenizer.json"),
        ("llama", {}, config_of("Bert"), "meant for other files"),
        ("llama", {}, config_of("Llama", auto_map={"AutoTokenizer": ["a.B", None]}), "code of its own"),
        ("llama", {}, config_of("Llama", split_special_tokens=True), "split_special_tokens"),
        ("llama", {}, config_of("CodeLlama"), "<FILL_ME>"),
        ("nllb", {}, config_of("Nllb"), "needs 'eng_Latn'"),
        ("nllb", {}, config_of("PreTrained"), "meant for a tokenizer.json"),
        ("marian", {"vocab.json": {"<unk>": 0, "</s>": 1, "<pad>": 2}}, config_of("Marian"), "lacks"),
        ("marian", {"vocab.json": {"<unk>": 0, "ꙮ": 1}}, config_of("Marian"), "only in its vocab.json"),
        ("marian", {"vocab.json": {"<unk>": 0, ">>fr<<": 1}}, config_of("Marian"), "language code"),
        ("bytes", {"tokenizer.json": family_json("gpt2")}, config_of("Luke"), "the class 'LukeTokenizer'"),
        ("bytes", {"tokenizer.json": family_json("gpt2")}, config_of("T5"), "meant for other files"),
    ],
)
def test_what_is_not_followed_has_a_note(kind, more_files, config, note, tmp_path):
    assert note in notes_of(write_folder(tmp_path, files_of(kind) | more_files, config))


@pytest.mark.parametrize(
    ("files", "config", "cause"),
    [
        (files_of("wordpiece"), config_of("BertJapanese", word_tokenizer_type="mecab"), "mecab"),
        (files_of("wordpiece"), config_of("BertJapanese", subword_tokenizer_type="character"), "character"),
        (files_of("bytes"), config_of("Blenderbot"), "needs a pattern"),
        (files_of("spiece.model"), config_of("Marian"), "takes its ids from a vocab.json"),
        (files_of("spiece.model"), config_of("T5", extra_ids=10**9), "from 0 to 10,000"),
        ({"vocab.json": {"a": 0, "b": 1}}, config_of("Marian"), "needs a SentencePiece model"),
        ({"vocab.json": {"a": 0, "b": 1}}, config_of("Wav2Vec2CTC"), "'Wav2Vec2CTCTokenizer'"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_cause(files, config, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        loaded(write_folder(tmp_path, files, config))


def test_a_vocab_json_of_marians_opens_its_folder(tmp_path):
    write_folder(tmp_path, files_of("marian"), config_of("Marian"))
    assert ids_of(tmp_path / "vocab.json", AWKWARD) == Transformers(tmp_path).encode(AWKWARD, True, True)


def test_a_command_prints_the_note(tmp_path):
    write_folder(tmp_path, files_of("spiece.model"), config_of("Reformer"))
    assert "may not be the model's" in run("encode", tmp_path, "the cat").stderr


# Projects.


@pytest.mark.parametrize(("name", "kind"), [("XLMRoberta", "sentencepiece.bpe.model"), ("Marian", "marian")])
def test_a_project_keeps_the_ids_of_its_folder(name, kind, tmp_path):
    folder = write_folder(tmp_path / "model", files_of(kind), config_of(name))
    bpe_explorer.load(folder).save(tmp_path / "saved.bpex")
    assert ids_of(tmp_path / "saved.bpex", AWKWARD) == Transformers(folder).encode(AWKWARD, True, True)


@pytest.mark.parametrize("name", ["llama", "roberta"])
def test_a_released_project_keeps_its_ids_and_forks_and_says_that_its_class_differs(name):
    """The release opened each folder, attached a corpus, banned a merge and saved it."""
    expected = json.loads((RELEASED / "classes.json").read_text("utf-8"))[name]
    project = finish(open_project(RELEASED / f"format_5_class_{name}.bpex"))
    for tokenizer, key in ((project.family.original.tokenizer, "original"), (project.tokenizer, "fork")):
        assert tokenizer.encode(expected["text"], specials=True, template=True).tolist() == expected[key]
        assert "Open the model's folder" in tokenizer.details.notes[0]
    assert project.stats


def test_settings_that_only_a_class_reads_cannot_stop_a_file_from_opening(tmp_path):
    write_folder(tmp_path, {"tokenizer.json": family_json("llama2")}, config_of("Llama", legacy="yes"))
    assert "cannot all be read" in notes_of(tmp_path / "tokenizer.json")
    with pytest.raises(UserError, match='"legacy" should be true or false'):
        loaded(tmp_path)


# Published files.


@pytest.fixture
def published():
    folder = os.environ.get("BPE_EXPLORER_TOKENIZERS")
    if not folder:
        pytest.skip("set BPE_EXPLORER_TOKENIZERS to a folder of published tokenizers to run this")
    return Path(folder)


def test_xlm_roberta_and_marian_renumber_t5s_model(published, tmp_path):
    model = (published / "t5/spiece.model").read_bytes()
    shifted = write_folder(tmp_path / "a", {"sentencepiece.bpe.model": model}, config_of("XLMRoberta"))
    assert ids_of(shifted, "the cat") == [0, 9, 1713, 2]
    vocab = {"</s>": 0, "<unk>": 1, "▁cat": 2, "▁the": 3, "<pad>": 4}
    files = {"source.spm": model, "target.spm": model, "vocab.json": vocab}
    assert ids_of(write_folder(tmp_path / "b", files, config_of("Marian")), "the cat") == [3, 2, 0]


@pytest.mark.parametrize("file", ["tokenizer.model", "tokenizer.json"])
def test_mistral_without_legacy_adds_no_space_after_a_special_token(file, published, tmp_path):
    shutil.copy(published / "mistral" / file, tmp_path)
    write_folder(tmp_path, {}, config_of("Llama", legacy=False, add_bos_token=False))
    assert loaded(tmp_path).encode("<s>a", specials=True).tolist() == [1, 28708]
    # A tokenizer.json keeps its own template, whatever add_bos_token says.
    assert ids_of(tmp_path, "<s>a") == Transformers(tmp_path).encode("<s>a", True, True)


def test_each_class_has_the_name_under_which_transformers_seeks_its_sentencepiece_model():
    for name, row in CLASSES.items():
        if row.model.get("type") == "Unigram" or name in ("Llama", "CodeLlama", "Gemma", "Nllb"):
            sought = getattr(transformers, f"{name}Tokenizer").vocab_files_names
            assert row.sentencepiece_name == sought.get("vocab_file", "tokenizer.model"), name


@pytest.mark.parametrize(
    ("kind", "config", "note"),
    [
        ("sentencepiece.bpe.model", config_of("XGLM"), "does not look for 'sentencepiece.bpe.model'"),
        ("spiece.model", config_of("XLMRoberta"), "does not look for 'spiece.model'"),
        ("nllb", config_of("Nllb", pad_token="</s>", extra_special_tokens=["eng_Latn"]), "two of the roles"),
    ],
)
def test_a_sentencepiece_model_that_transformers_garbles_has_a_note(kind, config, note, tmp_path):
    write_folder(tmp_path, files_of(kind), config)
    assert ids_of(tmp_path, AWKWARD) != Transformers(tmp_path).encode(AWKWARD, True, True)
    assert note in notes_of(tmp_path)


def test_the_types_for_mistrals_library_are_those_of_transformers():
    names = tokenization_auto.TOKENIZER_MAPPING_NAMES
    assert set(MISTRAL_TYPES) == {key for key, name in names.items() if name == "MistralCommonBackend"}
