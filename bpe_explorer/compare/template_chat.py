"""This file lays a request out with a tokenizer's chat template, as transformers' apply_chat_template does.

A request is one JSON object with the "messages", and beside them any "tools" and arguments of the template.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from bpe_explorer.compare.content_spans import Content, ContentSpan, content_spans, left_out, with_stand_ins
from bpe_explorer.compare.conversation import check_nesting, continues_last_message
from bpe_explorer.compare.templates import Unanswered, render
from bpe_explorer.compare.unused_input import (
    MOST_TRIALS,
    REASONING_KEYS,
    GivenKey,
    given_keys,
    names_of_key,
    notes_on_keys,
    quoted,
)
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import listed
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.settings_files import content_of, model_specific_tokens

CHATML = (
    "{% for each in messages %}"
    "{{ '<|im_start|>' ~ each.role ~ '\\n' ~ each.content ~ '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{{ '<|im_start|>assistant\\n' if add_generation_prompt }}"
)
# This marks the end of a message that the model is to go on with. The space shows whether it was trimmed.
_END_MARK = "\ue002 "
_CHOOSING_KEYS = ("tools", "chat_template")
_ABOUT_PLAIN_CONTENTS = (
    "The template fails on these messages as they are, as it would in transformers. So it was given each "
    'content as one plain text, and "" for null.'
)
_ABOUT_PARSED_ARGUMENTS = (
    "The template fails on a tool call's arguments as a text, as it would in transformers. So it was given "
    "them as an object."
)
_ABOUT_PARTS = "This template may not know a content that is a list of parts. Try one plain text."
_ABOUT_MEDIA = "A part that is not text, such as an image, counts only as what the template writes for it."


class Attempt(NamedTuple):
    """One form in which a request is given to a template."""

    request: Json
    notes: list[str]  # on how it was simplified


class RenderedChat(NamedTuple):
    text: str
    spans: list[ContentSpan]  # where the messages' own words are in it
    notes: list[str]


def template_of(tokenizer: Tokenizer, request: Json) -> str | None:
    """Return the tokenizer's chat template for this request, or None if it has none."""
    templates = _templates_by_name(tokenizer)
    first = next(iter(templates.values()), None)
    template = templates.get(_wanted_name(templates, request), first)
    if isinstance(template, str) and template:
        return template
    return None


def notes_on_choice(tokenizer: Tokenizer, request: Json) -> list[str]:
    """Say so if the first template stands in for a default one that the tokenizer lacks."""
    templates = _templates_by_name(tokenizer)
    if not templates or _wanted_name(templates, request) in templates:
        return []
    first = quoted(next(iter(templates)))
    return [f"It has no default template, so transformers would refuse this. Here {first} is used."]


def _templates_by_name(tokenizer: Tokenizer) -> Json:
    given = tokenizer.details.config.get("chat_template")
    if isinstance(given, list):
        return {str(entry.get("name")): entry.get("template") for entry in given if isinstance(entry, dict)}
    return given if isinstance(given, dict) else {"default": given}


def _wanted_name(templates: Json, request: Json) -> str:
    """Return the name that the request gives, or else "tool_use" if it has tools, or else "default"."""
    asked = request.get("chat_template")
    if isinstance(asked, str) and asked in templates:
        return asked
    if request.get("tools") is not None and "tool_use" in templates:
        return "tool_use"
    return "default"


def attempts_at(template: str, request: Json) -> list[Attempt]:
    """Return the forms of a request to try in turn."""
    plain = _with_each_message(request, _with_plain_content)
    if template == CHATML:
        return [Attempt(plain, [])]

    # Servers simplify OpenAI's messages for the template. That is done here only as far as it must be.
    parsed = _with_each_message(request, _with_parsed_calls)
    plain_and_parsed = _with_each_message(plain, _with_parsed_calls)
    return [
        Attempt(request, []),
        Attempt(plain, [_ABOUT_PLAIN_CONTENTS]),
        Attempt(parsed, [_ABOUT_PARSED_ARGUMENTS]),
        Attempt(plain_and_parsed, [_ABOUT_PLAIN_CONTENTS, _ABOUT_PARSED_ARGUMENTS]),
    ]


def render_chat(tokenizer: Tokenizer, template: str, request: Json) -> Job[RenderedChat]:
    """Return the text that a model reads. An error's message can follow the words "its chat template"."""
    failed = []
    errors = []
    for attempt, notes in attempts_at(template, request):
        if attempt in failed:
            continue
        try:
            rendered = yield from _render(tokenizer, template, attempt)
        except Unanswered:
            raise
        except UserError as error:
            failed.append(attempt)
            errors.append(error)
        else:
            return rendered._replace(notes=notes + rendered.notes)
    raise errors[-1]  # This is the error of the simplest form.


def _render(tokenizer: Tokenizer, template: str, request: Json) -> Job[RenderedChat]:
    """Render one form of a request, and find out which of its keys and contents the template uses."""
    unused = []
    in_doubt = []
    for key in given_keys(request):
        if _chooses_the_template(key, tokenizer, request):
            continue  # Such a key is used, whatever the template does with it.
        # A template can reach an argument only by its name, so most arguments need no trial.
        if key.is_of_messages or _may_use(template, key.name):
            in_doubt.append(key)
        else:
            unused.append(key)
    tried, untried = in_doubt[:MOST_TRIALS], in_doubt[MOST_TRIALS:]

    # The outline is the same conversation with stand-ins for the contents. It shows where they go.
    outline_messages, contents = with_stand_ins(request["messages"])
    requests = [request, request | {"messages": outline_messages}]
    requests += [key.removed_from(request) for key in tried]
    variable_sets = [variables_for(tokenizer, each) for each in requests]
    text, outline, *trials = yield from render(template, variable_sets)
    if isinstance(text, UserError):
        raise text
    for key, trial in zip(tried, trials, strict=True):
        if isinstance(trial, Unanswered):
            untried.append(key)
        elif trial == text:
            unused.append(key)

    if isinstance(outline, UserError):
        outline = ""
    if continues_last_message(request):
        if _END_MARK.strip() not in text:
            raise UserError("does not write the text of the last message, so that cannot be continued")
        text, outline = _up_to_end_mark(text), _up_to_end_mark(outline)
    text = utf8.without_half_characters(text)

    notes = notes_on_keys(unused, untried) + _notes_on_contents(request, left_out(text, outline, contents))
    return RenderedChat(text, content_spans(text, outline, contents), notes)


def _notes_on_contents(request: Json, missing: list[Content]) -> list[str]:
    """Return the notes on the contents that the template did not write whole, and on any images."""
    notes = []
    if missing:
        notes.append(f"The template leaves out or changes {listed(missing)}.")
    if any(content.is_part for content in missing):
        notes.append(_ABOUT_PARTS)
    if any(_has_media(message) for message in request["messages"]):
        notes.append(_ABOUT_MEDIA)
    return notes


def _chooses_the_template(key: GivenKey, tokenizer: Tokenizer, request: Json) -> bool:
    """Return whether the request would get another of the tokenizer's templates without this key."""
    if key.name not in _CHOOSING_KEYS:
        return False
    return template_of(tokenizer, key.removed_from(request)) != template_of(tokenizer, request)


def _may_use(template: str, argument: str) -> bool:
    return argument in template or argument == "continue_final_message"


def variables_for(tokenizer: Tokenizer, request: Json) -> Json:
    """Return the variables that transformers gives a template for this request."""
    messages = [_as_transformers_passes(message) for message in request["messages"]]
    if continues_last_message(request):
        messages[-1] = _with_end_mark(messages[-1], request["continue_final_message"])
    return {
        **named_special_tokens(tokenizer),
        "tools": None,
        "documents": None,
        **request,
        "messages": messages,
    }


def _as_transformers_passes(message: Json) -> Json:
    """Drop the keys that are null, and give any reasoning the two names that templates look for."""
    passed = {key: value for key, value in message.items() if value is not None}
    for key in REASONING_KEYS:
        if key in passed:
            return {"thinking": passed[key]} | passed | {"reasoning_content": passed[key]}
    return passed


def named_special_tokens(tokenizer: Tokenizer) -> dict[str, str]:
    """Return the special tokens that the config names, such as {"bos_token": "<s>"}."""
    settings = dict(tokenizer.details.config)
    settings.update(model_specific_tokens(settings))
    extra = settings.get("extra_special_tokens")
    if isinstance(extra, dict):
        settings.update(extra)

    tokens = {}
    for key, value in settings.items():
        if key.endswith("_token"):
            content = content_of(value)
            if content:
                tokens[key] = content
    return tokens


# Going on with the last message.


def _with_end_mark(message: Json, continued: Any) -> Json:
    """Mark the end of the message's text. `continued` is true for its content, or names another key."""
    key = continued if isinstance(continued, str) else "content"
    marked = dict(message)
    for name in names_of_key(key):
        if isinstance(message.get(name), str):
            marked[name] += _END_MARK
    if key == "content" and isinstance(message.get(key), list):
        parts = list(message[key])
        marked[key] = parts
        for index in reversed(range(len(parts))):
            if _is_text_part(parts[index]):
                parts[index] = parts[index] | {"text": parts[index]["text"] + _END_MARK}
                break
    return marked


def _up_to_end_mark(text: str) -> str:
    """Cut the text at the mark. If the template trimmed the mark, it would have trimmed the message too."""
    before, _, after = text.rpartition(_END_MARK.strip())
    return before if after.startswith(" ") else before.rstrip()


# What servers do to OpenAI's messages, for the templates that take only the simplest.


def _with_each_message(request: Json, changed: Callable[[Json], Json]) -> Json:
    return request | {"messages": [changed(message) for message in request["messages"]]}


def _with_plain_content(message: Json) -> Json:
    content = message["content"]
    if isinstance(content, str) or _has_media(message):
        return message
    return message | {"content": "".join(part["text"] for part in content or [])}


def _with_parsed_calls(message: Json) -> Json:
    if not isinstance(message.get("tool_calls"), list):
        return message
    return message | {"tool_calls": [_with_parsed_arguments(call) for call in message["tool_calls"]]}


def _with_parsed_arguments(call: Any) -> Any:
    try:
        arguments = json.loads(call["function"]["arguments"])
        check_nesting(arguments)
    except (KeyError, TypeError, ValueError, RecursionError):
        return call  # Its arguments are not a JSON text.
    return call | {"function": call["function"] | {"arguments": arguments}}


def _has_media(message: Json) -> bool:
    content = message["content"]
    return isinstance(content, list) and not all(_is_text_part(part) for part in content)


def _is_text_part(part: Json) -> bool:
    return isinstance(part.get("text"), str)
