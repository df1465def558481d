"""Tries a word with and without a space, and in another case, to see whether it is then one token."""

from collections.abc import Iterator
from typing import NamedTuple

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink
from bpe_explorer.analysis.why.reasons import Cause, Summary
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer

_LONGEST_WORD = 200  # bytes


class _Variant(NamedTuple):
    """Another way to write a word, and the two halves of a sentence on how it differs."""

    text: str
    cause: Cause
    trouble: str  # it follows "because"
    change: str  # it comes before the variant


def whole_variant(tokenizer: Tokenizer, word: Quote, text: bytes, step: int) -> Job[Summary | None]:
    """Name the nearest way to write `text` that is one token at this step, or return None if none is."""
    if len(text) > _LONGEST_WORD:
        return None
    for variant in _variants_of(utf8.to_text(text)):
        token = yield from _only_token_of(tokenizer, utf8.to_bytes(variant.text), step)
        if token is None:
            continue
        template = "{word} is split because {trouble}: {change}, {token} is one token"
        # The window shows this sentence at earlier steps too, when that token may not exist yet.
        made_at = tokenizer.step_that_made(token)
        template += ", made at {step}." if made_at else "."
        sentence = Sentence.of(
            template,
            word=word,
            trouble=variant.trouble,
            change=variant.change,
            token=naming.quote(tokenizer, token),
            step=StepLink(made_at),
        )
        return Summary(variant.cause, sentence)
    return None


def _variants_of(text: str) -> Iterator[_Variant]:
    """Yield the variants of a word, those with the smallest change first."""
    word = text.removeprefix(" ")
    space = " " if word != text else ""
    if not word.strip():
        return
    if space:
        yield _Variant(word, Cause.SPACE, "it has a space before it", "without the space")
    else:
        yield _Variant(" " + word, Cause.SPACE, "it has no space before it", "with a space")

    lower = word.lower()
    capitalised = word[:1].title() + lower[1:]
    if lower != word:
        yield _Variant(space + lower, Cause.CASE, "it has capital letters", "in lower case")
    elif capitalised != word:
        yield _Variant(space + capitalised, Cause.CASE, "it starts with a small letter", "with a capital")
    if lower != word and not space:
        trouble = "it has capital letters, and no space before it"
        yield _Variant(" " + lower, Cause.CASE, trouble, "with both changed")


def _only_token_of(tokenizer: Tokenizer, text: bytes, step: int) -> Job[int | None]:
    """Encode a text, and return its id if it is one token with exactly these bytes."""
    # Some tokenizers put a space before every text themselves, so the text is also tried without its own.
    for typed in dict.fromkeys([text, text.removeprefix(b" ")]):
        try:
            ids = yield from tokenizer.encoding(typed, step, specials=False)
        except UserError:  # This tokenizer cannot encode the variant at all.
            continue
        if len(ids) == 1 and tokenizer.token(ids[0]).data == text:
            return int(ids[0])
    return None
