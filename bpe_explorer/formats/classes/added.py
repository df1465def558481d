"""Works out a folder's added tokens as transformers does, from its files, its settings and its class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.table import GENERAL, ClassRow
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.settings_files import added_token, content_of, listed_tokens, model_specific_tokens
from bpe_explorer.formats.source import CONFIG, SPECIALS_MAP, TokenizerSource
from bpe_explorer.formats.token_ids import checked_ids, quoted

# A special token that the vocabulary lacks gets the next free id, so the order of the roles matters.
_ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
_NO_ID_YET = -1


def wanted_tokens(
    source: TokenizerSource,
    row: ClassRow,
    settings: ClassSettings,
    in_tokenizer_json: Sequence[AddedToken] = (),
    in_sentencepiece: Sequence[Json] = (),
) -> list[AddedToken]:
    """Return the added tokens in the order in which they are added. Their ids are only those stated."""
    listed = {token.id: token for token in tokens_in_settings(source)}
    if "added_tokens_decoder" not in settings.values:
        listed |= {token.id: token for token in in_tokenizer_json}
    # Only the general class keeps tokens of a tokenizer.json that the config's own list leaves out.
    tokens = {token.content: token for token in in_tokenizer_json} if row is GENERAL else {}
    for token_id in sorted(listed):
        tokens[listed[token_id].content] = listed[token_id]

    with_roles = _entries_with_roles(row, settings)
    if not source.is_from_older_project:
        with_roles += model_specific_tokens(settings.given).values()
    entries = with_roles + _entries_without_roles(source, row, settings, list(in_sentencepiece))
    entries = [entry for entry in entries if content_of(entry)]
    # If a token is given twice with other options, the later counts. But an exact repeat of an earlier entry
    # is passed over, and plain text is never a repeat of an object.
    distinct = dict.fromkeys((_special(entry), isinstance(entry, str)) for entry in entries)
    already_listed = set(tokens)
    for token, _is_plain_text in distinct:
        if token.content not in already_listed:
            tokens[token.content] = token
    for entry in with_roles:
        if content := content_of(entry):
            tokens[content] = replace(tokens[content], special=True)
    if row.drops_options:
        for content in map(content_of, entries):
            tokens[content] = AddedToken(tokens[content].id, content)
    return list(tokens.values())


def tokens_in_settings(source: TokenizerSource) -> list[AddedToken]:
    """Return the tokens that are listed with ids. Even an empty list in the config hides the older file."""
    if source.config.get("added_tokens_decoder") == {}:
        return []
    return listed_tokens(source)


def _entries_with_roles(row: ClassRow, settings: ClassSettings) -> list[Any]:
    """Return each token that has a role, as text or as an object. A model may have roles of its own."""
    by_role = {role: settings.values.get(role) for role in _ROLES}
    if isinstance(by_role["mask_token"], str):
        by_role["mask_token"] = {"content": by_role["mask_token"], **row.mask_options}
    for key, value in settings.values.items():
        if key.endswith("_token") and key not in _ROLES:
            by_role[key] = value
    named_extras = settings.values.get("extra_special_tokens")
    if isinstance(named_extras, dict):
        by_role |= named_extras
    return list(by_role.values())


def _entries_without_roles(
    source: TokenizerSource, row: ClassRow, settings: ClassSettings, in_sentencepiece: list[Any]
) -> list[Any]:
    """Return the other special tokens. A list in the config takes the place of the class's own."""
    config = source.json(CONFIG)
    specials_map = {} if "added_tokens_decoder" in config else source.json(SPECIALS_MAP)
    extras = _list_in(config, "extra_special_tokens")
    has_own_list = isinstance(config.get("extra_special_tokens"), list)
    if "additional_special_tokens" in config and not config.get("extra_special_tokens"):
        extras = _list_in(config, "additional_special_tokens")
        has_own_list = True
    extras = extras + _list_in(specials_map, "extra_special_tokens")
    if has_own_list or extras:
        return extras
    return row.extras(settings, in_sentencepiece or _list_in(settings.values, "additional_special_tokens"))


def _list_in(config: Json, key: str) -> list[Any]:
    value = config.get(key)
    return value if isinstance(value, list) else []


def _special(entry: str | Json) -> AddedToken:
    if isinstance(entry, str):
        return AddedToken(_NO_ID_YET, entry)
    return added_token(_NO_ID_YET, {"special": True} | entry)


def numbered(
    wanted: list[AddedToken], known: Lexicon, first_free_id: int, row: ClassRow
) -> tuple[list[AddedToken], list[str]]:
    """Give each token its id in the vocabulary, or else the next free one. Note if another was stated."""
    tokens = []
    notes: list[str] = []
    contents = Packed.of([token.content.encode() for token in wanted])
    for token, token_id in zip(wanted, known.find(*contents.spans).tolist(), strict=True):
        if row.is_plain_python:
            token = replace(token, normalized=False)
            if token.id != _NO_ID_YET:
                if token_id == MISSING:
                    first_free_id += 1
                token_id = token.id
        if token_id == MISSING:
            token_id = first_free_id
            first_free_id += 1
        if token.id not in (_NO_ID_YET, token_id) and not notes:
            notes.append(
                f"Its settings give {quoted(token.content.encode())} the id {token.id}, "
                f"but transformers numbers it {token_id}. BPE Explorer does the same."
            )
        tokens.append(replace(token, id=token_id))
    checked_ids([token.id for token in tokens])
    return tokens, notes
