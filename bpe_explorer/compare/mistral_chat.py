"""This file lays a request out in Mistral's own chat format, which a tekken.json names by its version.

There is no template. The format is a row of stretches: markers, which are special tokens, and texts. Each
text is encoded by itself, so a marker that is typed inside a message stays ordinary text.

    <s> [INST] Hello [/INST] Hi </s>

| From version | What changes                                                                          |
|--------------|---------------------------------------------------------------------------------------|
| 7            | A system message has its own markers, and is no longer put before the last user's.    |
| 11           | Each tool call has its own markers, and the results come in the order of the calls.   |
| 13           | The tools come before the first user's message, calls lose their ids, and it thinks.  |
| 15           | The reasoning effort follows the tools, and nothing is put between a content's parts. |
"""

import json
from itertools import groupby
from typing import Any, NamedTuple

import regex

from bpe_explorer.compare.conversation import ROLES, check_nesting, continues_last_message
from bpe_explorer.compare.unused_input import (
    MOST_TRIALS,
    given_keys,
    notes_on_keys,
    other_keys_in,
    quoted,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokens.display import listed
from bpe_explorer.formats.json_fields import Json, field, typed
from bpe_explorer.formats.tekken import MistralFormat

_VERSIONS = {"v3": 3, "v7": 7, "v11": 11, "v13": 13, "v15": 15}
_BLANK_LINE = "\n\n"
_VALID_CALL_ID = regex.compile("[a-zA-Z0-9]{9}")  # before version 13


class ChatStretch(NamedTuple):
    """A marker, or a text that is encoded by itself. Content is text that a message gave."""

    text: str
    is_marker: bool = False
    is_content: bool = False
    frame: tuple[int, int] = (0, 0)  # how many characters at each end of a content are the format's own


class _Turn(NamedTuple):
    """Neighbouring messages that have the same role."""

    role: str
    messages: list[Json]


def mistral_stretches(chat_format: MistralFormat, request: Json) -> Job[tuple[list[ChatStretch], list[str]]]:
    """Return the stretches and any notes. An error's message is a clause that says what has no place."""
    if chat_format.version not in _VERSIONS:
        raise UserError(
            f"its version is {quoted(chat_format.version)}, and only {listed(_VERSIONS)} are known"
        )
    writer = _Writer(chat_format, request)
    stretches = writer.write()

    keys = given_keys(request)
    unused = []
    for key in keys[:MOST_TRIALS]:
        yield None
        try:
            if _Writer(chat_format, key.removed_from(request)).write() == stretches:
                unused.append(key)
        except UserError:
            continue  # The format cannot do without this key.
    notes = notes_on_keys([*unused, *_unwritten_keys(request)], untried=keys[MOST_TRIALS:])
    if writer.has_invalid_call_id:
        notes.append("Mistral's library would refuse this, as a tool call's id must be 9 letters or digits.")
    return stretches, notes


def _unwritten_keys(request: Json) -> list[str]:
    """Name the keys inside the tools and the calls that `_tool` and `_call` pass over."""
    tools = request.get("tools")
    names = other_keys_in(tools, "a tool's", outer=("type",), inner=("name", "description", "parameters"))
    for message in request["messages"]:
        calls = message.get("tool_calls")
        names += other_keys_in(calls, "a tool call's", outer=("type", "id"), inner=("name", "arguments"))
    return list(dict.fromkeys(names))


class _Writer:
    """Writes one request as a list of stretches."""

    def __init__(self, chat_format: MistralFormat, request: Json) -> None:
        self._version = _VERSIONS[chat_format.version]
        self._default_effort = chat_format.default_effort
        self._request = request
        self._stretches: list[ChatStretch] = []
        self._call_ids: list[str] = []  # of the calls that await their results
        self.has_invalid_call_id = False

    def write(self) -> list[ChatStretch]:
        messages = self._request["messages"]
        turns = [_Turn(role, list(run)) for role, run in groupby(messages, lambda message: message["role"])]
        system_prompt = ""
        if self._version < 7:
            system_prompt = self._text_of([message for message in messages if message["role"] == "system"])
            turns = [turn for turn in turns if turn.role != "system"]
            if not turns or turns[0].role != "user":
                turns.insert(0, _Turn("user", []))
        user_turns = [index for index, turn in enumerate(turns) if turn.role == "user"]

        self._marker("<s>")
        for index, (role, turn) in enumerate(turns):
            if role == "user":
                turn_with_tools = user_turns[0] if self._version >= 13 else user_turns[-1]
                if index == turn_with_tools:
                    self._tools_and_settings()
                text = self._text_of(turn)
                if system_prompt and index == user_turns[-1]:
                    text = system_prompt + _BLANK_LINE + text
                self._marker("[INST]")
                self._content(text)
                self._marker("[/INST]")
            elif role == "assistant":
                self._assistant_turn(turn, is_last=index == len(turns) - 1)
            elif role == "system":
                for message in turn:
                    self._marker("[SYSTEM_PROMPT]")
                    self._stretches += self._chunks_of([message])
                    self._marker("[/SYSTEM_PROMPT]")
            elif role == "tool":
                self._tool_results(turn)
            else:
                raise UserError(f"it has no role {quoted(role)}, but only {listed(ROLES)}")
        return self._stretches

    def _tools_and_settings(self) -> None:
        if self._request.get("tools"):
            self._marker("[AVAILABLE_TOOLS]")
            self._json([_tool(given) for given in self._request["tools"]])
            self._marker("[/AVAILABLE_TOOLS]")
        effort = self._request.get("reasoning_effort") or self._default_effort
        if self._version >= 15 and effort:
            self._marker("[MODEL_SETTINGS]")
            self._json({"reasoning_effort": effort})
            self._marker("[/MODEL_SETTINGS]")

    def _assistant_turn(self, turn: list[Json], is_last: bool) -> None:
        chunks = self._chunks_of(turn)
        calls = [call for message in turn for call in field(message, "tool_calls", list, [])]
        if not chunks and not calls:
            raise UserError("an assistant's message needs a content or a tool call")
        if chunks and calls and self._version < 7:
            raise UserError("an assistant's turn may have a content or tool calls, but not both")

        if len(chunks) == 1:
            self._content(chunks[0].text.rstrip(" "))
        else:
            self._stretches += chunks
        if calls:
            self._tool_calls([_call(given) for given in calls])
        stays_open = continues_last_message(self._request) or turn[-1].get("prefix")
        if not (is_last and stays_open):
            self._marker("</s>")

    def _tool_calls(self, calls: list[Json]) -> None:
        self._call_ids += [call["id"] for call in calls if "id" in call]
        if self._version < 13 and not all(_VALID_CALL_ID.fullmatch(call.get("id", "")) for call in calls):
            self.has_invalid_call_id = True
        if self._version < 11:
            self._marker("[TOOL_CALLS]")
            self._json(calls)
            return
        for call in calls:
            self._marker("[TOOL_CALLS]")
            self._stretches.append(ChatStretch(call["name"]))
            if self._version < 13 and "id" in call:
                self._marker("[CALL_ID]")
                self._stretches.append(ChatStretch(call["id"]))
            self._marker("[ARGS]")
            self._json(call["arguments"])

    def _tool_results(self, turn: list[Json]) -> None:
        if not all(isinstance(message.get("tool_call_id"), str) for message in turn):
            raise UserError('a tool\'s message needs a "tool_call_id"')
        if self._version >= 11:
            places = {call_id: place for place, call_id in enumerate(self._call_ids)}
            turn = sorted(turn, key=lambda message: places.get(message["tool_call_id"], len(places)))
        self._call_ids = []

        for message in turn:
            text = self._text_of([message])
            self._marker("[TOOL_RESULTS]")
            if self._version < 7:
                self._stretches.append(_result_in_json(text, message["tool_call_id"]))
            else:
                if self._version < 13:
                    self._stretches.append(ChatStretch(message["tool_call_id"]))
                    self._marker("[TOOL_CONTENT]")
                self._content(text)
            self._marker("[/TOOL_RESULTS]")

    def _text_of(self, messages: list[Json]) -> str:
        chunks = self._chunks_of(messages)
        if len(chunks) > 1:
            raise UserError("only the assistant and the system can think")
        return chunks[0].text if chunks else ""

    def _chunks_of(self, messages: list[Json]) -> list[ChatStretch]:
        """Return the messages' contents as one text, or as several if there is thinking between them."""
        between_parts = "" if self._version >= 15 else _BLANK_LINE
        chunks: list[ChatStretch] = []
        run: list[str] = []  # the texts since the last thought, and what goes between them
        for message in messages:
            separator = _BLANK_LINE
            for part in self._parts_of(message):
                if part.get("type") == "thinking" and self._version >= 13:
                    chunks += _as_content(run) + _thought(part)
                    run = []
                elif not isinstance(part.get("text"), str):
                    raise UserError(f"a part of type {quoted(str(part.get('type')))} cannot be counted here")
                elif part["text"]:
                    if run:
                        run.append(separator)
                    run.append(part["text"])
                    separator = between_parts
        return chunks + _as_content(run)

    def _parts_of(self, message: Json) -> list[Json]:
        content = message["content"] or []
        parts = [{"text": content}] if isinstance(content, str) else content
        reasoning = message.get("reasoning_content") or message.get("reasoning")
        if reasoning and message["role"] == "assistant" and self._version >= 13:
            return [{"type": "thinking", "thinking": reasoning}, *parts]
        return parts

    def _marker(self, name: str) -> None:
        self._stretches.append(ChatStretch(name, is_marker=True))

    def _content(self, text: str) -> None:
        self._stretches.append(ChatStretch(text, is_content=True))

    def _json(self, value: Any) -> None:
        self._stretches.append(ChatStretch(json.dumps(value, ensure_ascii=False)))


def _as_content(texts: list[str]) -> list[ChatStretch]:
    return [ChatStretch("".join(texts), is_content=True)] if texts else []


def _thought(part: Json) -> list[ChatStretch]:
    stretches = [
        ChatStretch("[THINK]", is_marker=True),
        ChatStretch(field(part, "thinking", str), is_content=True),
    ]
    if field(part, "closed", bool, default=True):
        stretches.append(ChatStretch("[/THINK]", is_marker=True))
    return stretches


def _result_in_json(text: str, call_id: str) -> ChatStretch:
    before = '{"content": '
    after = f', "call_id": {json.dumps(call_id, ensure_ascii=False)}}}'
    content = json.dumps(_parsed_if_json(text), ensure_ascii=False)
    return ChatStretch(before + content + after, is_content=True, frame=(len(before), len(after)))


def _tool(given: Json) -> Json:
    """Return a tool with just the keys that the format writes, in its order."""
    function = field(given, "function", dict)
    described = {
        "name": field(function, "name", str),
        "description": field(function, "description", str, default=""),
        "parameters": field(function, "parameters", dict, default={}),
    }
    return {"type": "function", "function": described}


def _call(given: Any) -> Json:
    """Return a tool call with just the keys that the format writes, in its order."""
    function = field(typed(given, dict, "a tool call"), "function", dict)
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        arguments = _parsed_if_json(arguments)
    call = {"name": field(function, "name", str), "arguments": arguments}
    call_id = field(given, "id", str, default="")
    if call_id not in ("", "null"):
        call["id"] = call_id
    return call


def _parsed_if_json(text: str) -> Any:
    """Return the value that a text spells in JSON, or else the text. No text counts as an empty object."""
    try:
        parsed = json.loads(text or "{}")
        check_nesting(parsed)
    except (ValueError, RecursionError):
        return text
    return parsed
