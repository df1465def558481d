"""Adds special tokens to a tokenizer, and renames them, in every place where its files would name them.

Forks use this. A new token gets the id after the highest, and a renamed one keeps its id.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.decoders import BYTE_NAMES
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.core.tokens.vocabulary import TokenKind, check_vocabulary_size
from bpe_explorer.formats.config_renaming import renamed_in_config
from bpe_explorer.formats.hugging_face.templates import renamed_in_post_processor
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.settings_files import roles_of
from bpe_explorer.formats.token_ids import with_texts

LONGEST_NAME = 1000  # characters
_LONGEST_QUOTED_NAME = 40


def quoted_name(name: str) -> str:
    return f"“{visible(utf8.to_bytes(name), _LONGEST_QUOTED_NAME)}”"


def with_specials_added(tokenizer: Tokenizer, names: Sequence[str]) -> Tokenizer:
    """Return the tokenizer with these new special tokens, or tell the user why a name cannot be one."""
    if not names:
        raise UserError("Give the name of at least one special token.")
    first_id = len(tokenizer.vocabulary)
    check_vocabulary_size(first_id + len(names))
    _check_new_names(tokenizer, names)
    new = [AddedToken(token_id, name) for token_id, name in enumerate(names, first_id)]
    texts = Packed.of([name.encode() for name in names])
    return replace(
        tokenizer,
        pipeline=replace(tokenizer.pipeline, added=(*tokenizer.pipeline.added, *new)),
        vocabulary=tokenizer.vocabulary.with_appended(texts, TokenKind.SPECIAL),
        details=replace(tokenizer.details, config=_config_with_roles(tokenizer)),
    )


def with_special_renamed(tokenizer: Tokenizer, old: str, new: str) -> Tokenizer:
    """Return the tokenizer in which the added token `old` is called `new`. It keeps its id and options."""
    token = renamable_token(tokenizer, old)
    if new == old:
        raise UserError(f"The token is called {quoted_name(old)} already. Give it another name.")
    _check_new_names(tokenizer, [new])

    added = tuple(replace(each, content=new) if each is token else each for each in tokenizer.pipeline.added)
    vocabulary = tokenizer.vocabulary
    new_text = {token.id: new.encode()}
    vocabulary = replace(
        vocabulary,
        tokens=with_texts(vocabulary.tokens, new_text),
        names=None if vocabulary.names is None else with_texts(vocabulary.names, new_text),
    )
    # A model may list the token too, and must no longer find it by its old name.
    keys = tokenizer.model.lexicon.keys
    model = replace(tokenizer.model, lexicon=Lexicon(keys.only(np.arange(len(keys)) != token.id)))

    sections = tokenizer.details.sections
    if sections is not None:
        post_processor = renamed_in_post_processor(sections["post_processor"], old, new)
        sections = {**sections, "post_processor": post_processor}
    others = [each.content for each in tokenizer.pipeline.added if each is not token]
    config = renamed_in_config(_config_with_roles(tokenizer), old, new, others)
    return replace(
        tokenizer,
        pipeline=replace(tokenizer.pipeline, added=added),
        model=model,
        vocabulary=vocabulary,
        details=replace(tokenizer.details, sections=sections, config=config),
    )


def renamable_tokens(tokenizer: Tokenizer) -> list[AddedToken]:
    """Return the special and other added tokens, but not those that are also symbols, or in merges."""
    is_in_merges = tokenizer.in_alphabet | (tokenizer.first_steps > 0)
    is_in_merges[tokenizer.merges] = True
    return [token for token in tokenizer.pipeline.added if not is_in_merges[token.id]]


def renamable_token(tokenizer: Tokenizer, name: str) -> AddedToken:
    """Return the added token of this name, or tell the user why it cannot be renamed."""
    for token in renamable_tokens(tokenizer):
        if token.content == name:
            return token
    if any(token.content == name for token in tokenizer.pipeline.added):
        raise UserError(
            f"{quoted_name(name)} cannot be renamed, as it is also in the alphabet or in a merge. "
            "Add a new special token instead."
        )
    raise UserError(f"This tokenizer has no special token {quoted_name(name)} to rename.")


def _config_with_roles(tokenizer: Tokenizer) -> Json:
    """Write out the roles that tokens have only by their usual names, so that no new name takes one away."""
    return roles_of(tokenizer) | dict(tokenizer.details.config)


def _check_new_names(tokenizer: Tokenizer, names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if not name.strip():
            raise UserError("A special token's name cannot be empty, or only whitespace.")
        if len(name) > LONGEST_NAME:
            raise UserError(f"A special token's name may have up to {LONGEST_NAME:,} characters.")
        if name != utf8.without_surrogates(name):
            raise UserError(f"A special token's name must be valid Unicode, and {name[:40]!r} is not.")
        if name in seen:
            raise UserError(f"{quoted_name(name)} is given twice.")
        seen.add(name)
    for name, token in zip(names, _ids_that_clash(tokenizer, names), strict=True):
        if token != MISSING:
            raise UserError(
                f"{quoted_name(name)} is the name of token {token} already, and a name can have only one id. "
                "Choose another."
            )


def _ids_that_clash(tokenizer: Tokenizer, names: Sequence[str]) -> list[int]:
    """Return, for each name, a token that has it as its text or as its name in a file, or else MISSING."""
    vocabulary = tokenizer.vocabulary
    is_token = vocabulary.is_token
    by_text = Lexicon(vocabulary.tokens.only(is_token))
    sought = Packed.of([name.encode() for name in names])
    if vocabulary.names is not None:
        named = Lexicon(vocabulary.names.only(is_token)).find(*sought.spans)
    elif tokenizer.model.by_bytes:  # an export will write " the" as Ġthe
        texts, is_spelled = unspelled(sought)
        named = by_text.find(*texts.only(is_spelled).spans)
    else:  # an export will write a fallback byte as <0x0A>
        fallback_bytes = Lexicon(vocabulary.tokens.only(vocabulary.kinds == TokenKind.BYTE))
        named = fallback_bytes.find(*Packed.of([BYTE_NAMES.get(name, b"") for name in sought]).spans)
    ids: list[int] = np.where(named != MISSING, named, by_text.find(*sought.spans)).tolist()
    return ids
