"""Compares two tokenizers stage by stage. If it finds no difference, every text gets the same ids."""

from dataclasses import fields

import numpy as np

from bpe_explorer.compare.template_chat import named_special_tokens
from bpe_explorer.compare.verdict.difference import MOST_SUSPECTS, StageDifference, StageName
from bpe_explorer.compare.verdict.matching import token_differences
from bpe_explorer.compare.verdict.rules import rule_differences
from bpe_explorer.compare.verdict.structure import added_structure, model_structure, structure_of
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.formats.tekken import mistral_format_of

_LONGEST_QUOTE = 40  # in characters


def differences_between(first: Tokenizer, second: Tokenizer) -> Job[list[StageDifference]]:
    """Return the differences, in the order of the stages that a text goes through."""
    one = first.pipeline
    other = second.pipeline
    found = _added_differences(first, second)
    found += rule_differences(StageName.NORMALISER, one.normalisers, other.normalisers)
    found += rule_differences(StageName.PATTERN, one.pre_tokenizers, other.pre_tokenizers)
    in_tokens = yield from token_differences(first, second)
    found += in_tokens
    yield None
    in_model = _model_differences(first, second)
    # A model's tables are full of ids, so they differ whenever the tokens do. That needs no second mention.
    if not in_tokens and not in_model and model_structure(first.model) != model_structure(second.model):
        message = "The models differ in a setting or a table, such as that for unknown or very long words."
        in_model = [StageDifference(StageName.MODEL, message)]
    return found + in_model + _unapplied_differences(first, second) + _template_differences(first, second)


def _added_differences(first: Tokenizer, second: Tokenizer) -> list[StageDifference]:
    one = added_structure(first.pipeline)
    other = added_structure(second.pipeline)
    unmatched = [token for key, token in one.items() if other.get(key) != token]
    unmatched += [token for key, token in other.items() if one.get(key) != token]
    contents = list(dict.fromkeys(token.content for token in unmatched))
    if not contents:
        return []
    message = _how_added_differs(contents[0], first.pipeline, second.pipeline)
    if len(contents) > 1:
        message += f" In all, {counted(len(contents), 'added token')} differ."
    for which, tokenizer in (("first", first), ("second", second)):
        if tokenizer.details.supplied_specials.intersection(contents):
            message += f" The {which}'s special tokens are those of its maker's code, and not from its file."
    suspects = tuple(content.encode() for content in contents[:MOST_SUSPECTS])
    return [StageDifference(StageName.ADDED_TOKENS, message, suspects)]


def _how_added_differs(content: str, first: Pipeline, second: Pipeline) -> str:
    quoted = _quoted(content)
    one = {token.content: token for token in first.added}.get(content)
    other = {token.content: token for token in second.added}.get(content)
    if one is None or other is None:
        return f"Only the {'first' if one else 'second'} has the added token {quoted}."
    for field in fields(AddedToken):
        value = getattr(one, field.name)
        other_value = getattr(other, field.name)
        if value != other_value:
            values = f"{value} in the first and {other_value} in the second".lower()
            return f"For the added token {quoted}, {field.name} is {values}."
    return f"The added token {quoted} is looked for differently."


def _model_differences(first: Tokenizer, second: Tokenizer) -> list[StageDifference]:
    one = first.model
    other = second.model
    if one.name != other.name:
        message = f"The first model is {one.name}, and the second is {other.name}."
        return [StageDifference(StageName.MODEL, message)]
    if one.looks_up != other.looks_up:
        which = "first" if one.looks_up else "second"
        message = f"Only the {which} takes a piece that is a token whole, without running its merges."
        return [StageDifference(StageName.MODEL, message)]
    if isinstance(one, Unigram) and isinstance(other, Unigram):
        return _score_differences(one, other, first.vocabulary.tokens)
    return []


def _score_differences(one: Unigram, other: Unigram, tokens: Packed) -> list[StageDifference]:
    """Compare the scores id by id, which makes sense only if each id is the same token in both."""
    if len(one.scores) != len(other.scores) or structure_of(one.lexicon) != structure_of(other.lexicon):
        return []
    changed = np.flatnonzero(one.scores != other.scores)
    if not len(changed):
        return []
    furthest = changed[np.argsort(-np.abs(one.scores[changed] - other.scores[changed]))]
    message = f"The scores differ for {counted(len(changed), 'token')}."
    return [StageDifference(StageName.MODEL, message, tuple(tokens.take(furthest[:MOST_SUSPECTS])))]


def _unapplied_differences(first: Tokenizer, second: Tokenizer) -> list[StageDifference]:
    """Compare the options that change the ids in their own library, but are not applied here."""
    one = first.details.unapplied
    other = second.details.unapplied
    found = []
    for name in sorted({*one, *other}):
        if one.get(name) != other.get(name):
            message = f"The files differ in {name}. It is not applied here, but tokenizers does apply it."
            found.append(StageDifference(StageName.MODEL, message))
    return found


def _template_differences(first: Tokenizer, second: Tokenizer) -> list[StageDifference]:
    found = []
    if first.template != second.template:
        message = f"The first puts {_template_of(first)}. The second puts {_template_of(second)}."
        found.append(StageDifference(StageName.TEMPLATE, message))
    chat = first.details.config.get("chat_template") or None
    other_chat = second.details.config.get("chat_template") or None
    if chat != other_chat:
        message = "The chat templates are not the same. Compare the two on a chat to see what that changes."
        if not chat or not other_chat:
            message = f"Only the {'first' if chat else 'second'} has a chat template."
        found.append(StageDifference(StageName.TEMPLATE, message))
    elif chat:
        found += _role_differences(first, second, str(chat))
    if mistral_format_of(first) != mistral_format_of(second):
        found.append(
            StageDifference(StageName.TEMPLATE, "They do not have the same version of Mistral's chat format.")
        )
    return found


def _role_differences(first: Tokenizer, second: Tokenizer, chat_template: str) -> list[StageDifference]:
    """Compare the tokens, such as bos_token, that their shared chat template takes from the config."""
    one = named_special_tokens(first)
    other = named_special_tokens(second)
    found = []
    for role in sorted({*one, *other}):
        if role in chat_template and one.get(role) != other.get(role):
            values = (
                f"{_quoted(one.get(role, ''))} in the first and {_quoted(other.get(role, ''))} in the second"
            )
            found.append(
                StageDifference(StageName.TEMPLATE, f"The chat template uses {role}, which is {values}.")
            )
    return found


def _quoted(content: str) -> str:
    return f"“{visible(content.encode(), _LONGEST_QUOTE)}”"


def _template_of(tokenizer: Tokenizer) -> str:
    """Return what the tokenizer puts around a text, as in: “[CLS]” (101) before a text."""
    sides = []
    if tokenizer.template.before:
        sides.append(f"{_listed_tokens(tokenizer, tokenizer.template.before)} before")
    if tokenizer.template.after:
        sides.append(f"{_listed_tokens(tokenizer, tokenizer.template.after)} after")
    return f"{' and '.join(sides) or 'nothing around'} a text"


def _listed_tokens(tokenizer: Tokenizer, ids: tuple[int, ...]) -> str:
    return ", ".join(f"“{label(tokenizer.token(token))}” ({token})" for token in ids)
