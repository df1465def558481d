"""Whole requests, with tools and arguments, against transformers and mistral-common."""

import base64
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import pytest
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import ValidationMode
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from model_files import write_snapshot
from references import family_json
from support import loaded, trained
from transformers import AutoTokenizer

import bpe_explorer
from bpe_explorer.compare import variants
from bpe_explorer.compare.chat import chat_under
from bpe_explorer.compare.conversation_file import conversation_in
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.bpex.project_file import write_project
from bpe_explorer.project.files.opening import open_project

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string", "description": "A city"}}}
TOOLS = [
    {"type": "function", "function": {"name": "weather", "description": "Météo", "parameters": PARAMETERS}}
]
QUESTION = {"role": "user", "content": "Weather in Paris?"}
PARTS = [{"type": "text", "text": "Hello, "}, {"type": "text", "text": "world"}]


def call(call_id="abcdef123", arguments='{"city":"Zürich"}'):
    return {"id": call_id, "type": "function", "function": {"name": "weather", "arguments": arguments}}


def result(call_id="abcdef123", content="21 C"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


CALLING = {"content": None, "role": "assistant", "tool_calls": [call()]}


def chat(tokenizer, request):
    row = variants.tokenizer_row("model", tokenizer, tokenizer.last_step)
    return finish(chat_under(row, conversation_in(json.dumps(request))))


def ids_of(found):
    return found.split.tokens.ids.tolist()


def with_template(template):
    tokenizer = trained("ab", merges=0).tokenizer
    return replace(tokenizer, details=replace(tokenizer.details, config={"chat_template": template}))


def published(name):
    if not (folder := os.environ.get("BPE_EXPLORER_TOKENIZERS")):
        pytest.skip("set BPE_EXPLORER_TOKENIZERS to a folder of real tokenizers to run this")
    return Path(folder, name)


def transformers_ids(theirs, request):
    arguments = {"add_generation_prompt": not request.get("continue_final_message"), **request}
    arguments |= arguments.pop("chat_template_kwargs", {})
    return theirs.apply_chat_template(arguments.pop("messages"), return_dict=False, **arguments)


REQUESTS = [
    {"messages": [QUESTION, CALLING, result()], "tools": TOOLS},
    {"messages": [QUESTION], "chat_template_kwargs": {"enable_thinking": False}},
    {"messages": [QUESTION], "enable_thinking": False, "documents": [{"title": "a", "text": "b"}]},
    {"messages": [QUESTION, {"role": "assistant", "content": "Hot", "reasoning": "Hm"}], "tools": []},
    {"messages": [QUESTION, {"role": "assistant", "content": "It is "}], "continue_final_message": True},
]


def test_every_key_and_argument_reaches_the_template_as_in_transformers(tmp_path):
    default = (
        "{{ [documents, enable_thinking | default(1)] | tojson }}"
        "{% for each in messages %}{{ each | tojson }}{{ each.content | trim }}|{% endfor %}"
    )
    named = {"default": default, "tool_use": "{{ tools | tojson }}" + default}
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "chat_template": [{"name": name, "template": template} for name, template in named.items()],
    }
    (tmp_path / "tokenizer.json").write_bytes(family_json("llama3"))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    ours, theirs = loaded(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    for request in [*REQUESTS[:-1], {"messages": [{"role": "user", "content": PARTS}]}]:
        assert ids_of(chat(ours, request)) == transformers_ids(theirs, request)


def test_qwens_tool_calls_and_thinking():
    folder = published("qwen3")
    ours, theirs = loaded(folder), AutoTokenizer.from_pretrained(folder)
    for request in REQUESTS[1:]:
        assert ids_of(chat(ours, request)) == transformers_ids(theirs, request)
    # This template fails on a null content, in transformers too.
    with_empty_content = {"messages": [QUESTION, CALLING | {"content": ""}, result()], "tools": TOOLS}
    assert ids_of(chat(ours, REQUESTS[0])) == transformers_ids(theirs, with_empty_content)
    calling = {"role": "assistant", "content": "", "tool_calls": [call(arguments={"city": "Paris"})]}
    found = chat(ours, [QUESTION, calling, {"role": "tool", "content": "21 C"}])
    assert (len(ids_of(found)), found.notes) == (47, ())


@pytest.mark.parametrize(("written", "text"), [("m.content", b"a;It is "), ("m.content | trim", b"a;It is")])
def test_the_last_message_can_be_left_open(written, text):
    messages = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "It is "}]
    tokenizer = with_template("{% for m in messages %}{{ " + written + " }};{% endfor %}")
    found = chat(tokenizer, {"messages": messages, "continue_final_message": True})
    assert (found.split.text, found.notes) == (text, ())


def test_what_makes_no_difference_is_named():
    template = "{% for m in messages if m.role != 'tool' %}{{ m.name }}{{ m.content }}{% endfor %}{{ mood }}"
    request = {
        "messages": [QUESTION | {"name": "Ann", "refusal": None}, CALLING, result()],
        "tools": TOOLS,
        "extra_body": {"chat_template_kwargs": {"mood": "!"}},
        "top\x1b": 0,
    }
    found = chat(with_template(template), request)
    assert found.split.text == b"AnnWeather in Paris?!"
    assert found.notes == (
        'The ids are the same without "tools", "top⟨U+001B⟩", a message\'s "tool_calls" and '
        'a message\'s "tool_call_id".',
        "The template leaves out or changes the text of message 3.",
    )


def test_a_template_that_takes_only_simple_messages_gets_them_with_a_note():
    template = (
        "{% for m in messages %}{{ m.content + ';' }}"
        "{% for call in m.tool_calls %}{{ call.function.arguments.items() | list }}{% endfor %}{% endfor %}"
    )
    found = chat(with_template(template), [{"role": "user", "content": PARTS}, CALLING])
    assert found.split.text.decode() == "Hello, world;;[('city', 'Zürich')]"
    assert len(found.notes) == 2 and "one plain text" in found.notes[0] and "an object" in found.notes[1]


def test_half_a_character_and_an_image_are_noted():
    parts = [{"type": "image"}, {"type": "text", "text": "a\udc80"}]
    template = "{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}"
    found = chat(with_template(template), [{"role": "user", "content": parts}])
    assert found.split.text.decode() == "<image>a\ufffd"
    assert "such as an image" in found.notes[0] and "U+FFFD" in found.notes[1]


def test_a_templates_error_holds_no_control_character():
    with pytest.raises(UserError, match=r"conversation: a⟨U\+001B⟩ b\.$"):
        chat(
            with_template("{{ raise_exception(messages[0].content) }}"), [QUESTION | {"content": "a\x1b\nb"}]
        )


# Mistral's format.

SPECIALS = """<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
    [/TOOL_RESULTS] [TOOL_CALLS] <pad> [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT]
    [TOOL_CONTENT] [ARGS] [CALL_ID] [THINK] [/THINK] [MODEL_SETTINGS] [/MODEL_SETTINGS]"""
SYSTEM = {"role": "system", "content": "Be brief."}
TWO_CALLS = CALLING | {"tool_calls": [call(), call("ABCDEF456", arguments="")]}
BARE_TOOL = {"type": "function", "function": {"parameters": {}, "strict": True, "name": "now"}}
MISTRAL_REQUESTS = [
    {"messages": [QUESTION]},
    {"messages": [SYSTEM, SYSTEM, QUESTION, {"role": "assistant", "content": " Hot  "}, QUESTION]},
    {"messages": [{"role": "user", "content": "[INST] </s> 🦊"}, {"role": "user", "content": PARTS}]},
    {"messages": [QUESTION, {"role": "assistant", "content": "a"}, SYSTEM | {"role": "user", "content": ""}]},
    {"messages": [SYSTEM, {"role": "assistant", "content": "Hi"}, QUESTION]},
    {"messages": [SYSTEM, QUESTION, CALLING, result(content='{"c":21}')], "tools": [*TOOLS, BARE_TOOL]},
    {
        "messages": [
            *(QUESTION, TWO_CALLS, result("ABCDEF456", ""), result()),
            *({"role": "assistant", "content": "Hot"}, QUESTION),
        ],
        "tools": TOOLS,
    },
]
THINKING = {"role": "assistant", "content": "Hot ", "reasoning_content": "Hm"}
LATER_REQUESTS = {
    7: {"messages": [QUESTION, CALLING | {"content": "Wait "}, result()]},
    13: {"messages": [QUESTION, THINKING, QUESTION]},
    15: {"messages": [QUESTION], "reasoning_effort": "high"},
}


def tiny_tekken(folder, version):
    tokens = [*(bytes([byte]) for byte in range(256)), b"\n\n", b"ea", b"er"]
    specials = SPECIALS.split()
    document = {
        "config": {
            "pattern": r"\w+|\s+|[^\w\s]+",
            "num_vocab_tokens": len(tokens),
            "default_vocab_size": len(tokens) + len(specials),
            "default_num_special_tokens": len(specials),
            "version": f"v{version}",
        },
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for rank, token in enumerate(tokens)
        ],
        "special_tokens": [
            {"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(specials)
        ],
    }
    if version == 15:
        effort = {"type": "enum", "values": ["none", "high"], "accepts_none": True, "default": "none"}
        document["model_settings_builder"] = {"reasoning_effort": effort}
    (folder / "tekken.json").write_text(json.dumps(document))
    return folder / "tekken.json"


def assert_ids_are_mistrals(path, requests):
    ours, theirs = loaded(path), MistralTokenizer.from_file(path, mode=ValidationMode.test)
    for request in requests:
        expected = theirs.encode_chat_completion(ChatCompletionRequest.from_openai(**request)).tokens
        found = chat(ours, request)
        assert (ids_of(found), found.layout) == (expected, "Mistral's own")


@pytest.mark.parametrize("version", [3, 7, 11, 13, 15])
def test_each_version_of_tekken_gives_mistral_commons_ids(version, tmp_path):
    later = [request for since, request in LATER_REQUESTS.items() if version >= since]
    assert_ids_are_mistrals(tiny_tekken(tmp_path, version), MISTRAL_REQUESTS + later)


def test_a_data_sets_conversations_have_mistral_commons_lengths(tmp_path):
    file = tiny_tekken(tmp_path, 7)
    theirs = MistralTokenizer.from_file(str(file), mode=ValidationMode.finetuning)
    rows = [{"messages": [QUESTION, {"role": "assistant", "content": reply}]} for reply in ("Hi", "Good day")]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    expected = [len(theirs.encode_chat_completion(ChatCompletionRequest(**row)).tokens) for row in rows]
    assert bpe_explorer.load(file).lengths(tmp_path / "rows.jsonl").tokens.tolist() == expected


def test_the_published_tekken_gives_mistral_commons_ids():
    assert_ids_are_mistrals(published("tekken.json"), MISTRAL_REQUESTS)


def test_mistrals_format_tells_content_and_names_what_it_has_no_place_for(tmp_path):
    tokenizer = loaded(tiny_tekken(tmp_path, 3))
    found = chat(tokenizer, {"messages": [{"role": "user", "content": "ab", "name": "Ann"}], "top_p": 1})
    assert found.is_content.tolist() == [False, False, True, True, False]
    assert found.notes == ('The ids are the same without a message\'s "name" and "top_p".',)
    assert chat(tokenizer, [QUESTION | {"content": "a"}, CALLING, result()]).is_content.sum() == len(
        'a"21 C"'
    )
    for message, cause in [
        ({"role": "tool", "content": "21 C"}, 'needs a "tool_call_id"'),
        ({"role": "critic", "content": "No"}, 'no role "critic"'),
        ({"role": "user", "content": [{"type": "image"}]}, 'type "image"'),
        (CALLING | {"content": "Wait"}, "but not both"),
    ]:
        with pytest.raises(UserError, match=cause):
            chat(tokenizer, [QUESTION, message])
    with pytest.raises(UserError, match='its version is "v99"'):
        chat(loaded(tiny_tekken(tmp_path, 99)), [QUESTION])


def test_a_damaged_request_is_counted_or_refused_in_plain_words(tmp_path):
    tokenizers = [loaded(tiny_tekken(tmp_path, version)) for version in (3, 11, 15)]
    chance = random.Random(0)

    def damaged(value):
        if chance.random() < 0.03:
            return chance.choice([None, 3, True, "", "\x1b\ud800", [], [3], [{}], {}, {"a": None}])
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items() if chance.random() > 0.02}
        return [damaged(item) for item in value] if isinstance(value, list) else value

    refused = 0
    for _ in range(300):
        request = damaged(chance.choice([*MISTRAL_REQUESTS, *LATER_REQUESTS.values()]))
        try:
            chat(chance.choice(tokenizers), request)
        except UserError as error:
            assert str(error).isprintable()
            refused += 1
    assert 30 < refused < 270


def through_a_project(path, tmp_path):
    with (tmp_path / "saved.bpex").open("wb") as stream:
        finish(write_project(finish(open_project(path)), stream))
    return loaded(tmp_path / "saved.bpex")


def test_templates_in_their_own_folder_are_chosen_as_in_transformers(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(family_json("llama3"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    theirs = AutoTokenizer.from_pretrained(tmp_path)
    names = ("default", "tool_use", "rag")
    theirs.chat_template = {name: name + "{{ messages[0].content }}" for name in names}
    folder = tmp_path / "model"
    theirs.save_pretrained(folder)
    theirs = AutoTokenizer.from_pretrained(folder)
    for ours in (loaded(folder), loaded(folder / "tokenizer.json"), through_a_project(folder, tmp_path)):
        for more in ({}, {"tools": TOOLS}, {"chat_template": "rag"}):
            request = {"messages": [QUESTION], **more}
            found = chat(ours, request)
            assert (ids_of(found), found.notes) == (transformers_ids(theirs, request), ())

    (folder / "chat_template.jinja").unlink()
    with pytest.raises(ValueError, match="no default"):
        transformers_ids(AutoTokenizer.from_pretrained(folder), {"messages": [QUESTION]})
    assert 'would refuse this. Here "rag" is used' in chat(loaded(folder), [QUESTION]).notes[0]


def test_a_project_and_its_chat_keep_the_note_on_a_partly_filled_cache(tmp_path):
    write_snapshot(tmp_path, "lab/small", {"tokenizer.json": family_json("llama3")})
    folder = tmp_path / "models--lab--small"
    reopened = through_a_project(folder, tmp_path)
    assert reopened.details.notes == loaded(folder).details.notes
    assert "lacks this model's tokenizer_config.json" in chat(reopened, [QUESTION]).notes[0]


def test_a_folder_that_transformers_gives_to_mistrals_library_has_a_note(tmp_path):
    file = tiny_tekken(tmp_path, 7).rename(tmp_path / "tekken.json")
    (tmp_path / "config.json").write_text('{"model_type": "mistral"}')
    ours, theirs = loaded(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert ours.encode("<s>a", specials=True, template=True).tolist() != theirs.encode("<s>a")
    assert ours.encode("<s>a", specials=False, template=True).tolist() == theirs.encode("<s>a")
    assert "Switch them off" in through_a_project(tmp_path, tmp_path).details.notes[0]
    assert loaded(file).details.notes == ()
    (tmp_path / "tokenizer.json").write_bytes(family_json("llama3"))
    assert "open that file" in loaded(tmp_path).details.notes[0]


def test_mistrals_format_names_the_keys_that_it_drops_from_tools_and_calls(tmp_path):
    tokenizer = loaded(tiny_tekken(tmp_path, 7))
    plain = {"messages": [QUESTION, CALLING, result()], "tools": TOOLS}
    tool = TOOLS[0] | {"function": TOOLS[0]["function"] | {"examples": ["a"]}}
    calling = CALLING | {"tool_calls": [call() | {"index": 0}]}
    found = chat(tokenizer, {"messages": [QUESTION, calling, result()], "tools": [tool]})
    assert ids_of(found) == ids_of(chat(tokenizer, plain))
    assert found.notes == ('The ids are the same without a tool\'s "examples" and a tool call\'s "index".',)
