"""The last check on an export: what was written has been read again, and must give the same ids."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer

_AWKWARD_TEXTS = (
    "Hello, World! I'LL pay 1234567.50 for it's",
    "  two  spaces \t\n\n\r\n end ",
    "Café cafe\u0301 ﬁne Ａ\u0301 ΣΑΣ İ ▁ Ġ \xa0\u200b पानी 中文 🦊",
)
_WHITESPACE_RUN_LENGTHS = range(2, 70)
_TOKENS_AT_A_TIME = 4000
_LONGEST_TOKEN = 256  # training on uncut text can make tokens of megabytes
_IDS_SHOWN = 4


def check_same_ids(original: Tokenizer, step: int, exported: Tokenizer) -> Job[None]:
    """Raise a UserError unless the exported tokenizer encodes as the original does at this step."""
    if original.template != exported.template:
        raise UserError("it would put other tokens around a text")
    if _special_ids(original) != _special_ids(exported):
        raise UserError("other tokens would be special")
    comparison = _Comparison(original, step, exported)
    for texts in (yield from _batches_of_texts(original)):
        # The texts are tried each on its own line, and then run together.
        for separator in ("\n", ""):
            difference = yield from comparison.shortest_difference(texts, separator)
            if difference:
                raise UserError(difference)


def _special_ids(tokenizer: Tokenizer) -> set[int]:
    return {token.id for token in tokenizer.pipeline.added if token.special}


def _batches_of_texts(tokenizer: Tokenizer) -> Job[list[list[str]]]:
    """Return the texts to try: awkward ones, runs of whitespace, and the text of every token."""
    batches = [[text] for text in _AWKWARD_TEXTS]

    whitespace_runs = []
    for blank in " \n\t":
        whitespace_runs += [f"a{blank * length}b" for length in _WHITESPACE_RUN_LENGTHS]
    batches.append(whitespace_runs)

    added = [token.content for token in tokenizer.pipeline.added]
    batches.append(added)
    batches.append([f"a {content} b" for content in added])
    batches.append([f"a{content}b" for content in added])

    tokens = tokenizer.vocabulary.tokens
    for first in range(0, len(tokens), _TOKENS_AT_A_TIME):
        batch = tokens.part(first, min(len(tokens), first + _TOKENS_AT_A_TIME))
        batches.append([token.decode(errors="ignore") for token in batch if len(token) <= _LONGEST_TOKEN])
        yield None
    return batches


@dataclass(frozen=True)
class _Comparison:
    """The two tokenizers that should agree."""

    original: Tokenizer
    step: int  # of the original
    exported: Tokenizer

    def shortest_difference(self, texts: list[str], separator: str) -> Job[str | None]:
        """Say how the ids of the joined texts differ, in as few texts as show it, or return None."""
        text = separator.join(texts)
        data = utf8.to_bytes(text)
        try:
            expected = yield from self.original.encoding(data, self.step, specials=True)
        except UserError:  # the original cannot encode this text at all
            return None
        found = yield from self.exported.encoding(data, self.exported.last_step, specials=True)
        if np.array_equal(expected, found):
            return None
        if len(texts) > 1:
            middle = len(texts) // 2
            for half in (texts[:middle], texts[middle:]):
                difference = yield from self.shortest_difference(half, separator)
                if difference:
                    return difference
        first = _first_difference(expected, found)
        return (
            f"it would give other ids: in {text[:50]!r}, "
            f"{_first_few(found[first:])} where this gives {_first_few(expected[first:])}"
        )


def _first_difference(expected: Ints, found: Ints) -> int:
    """Return the first index at which the ids differ, or 0 if one list only goes on for longer."""
    for index, (expected_id, found_id) in enumerate(zip(expected, found, strict=False)):
        if expected_id != found_id:
            return index
    return 0


def _first_few(ids: Ints) -> str:
    if len(ids) == 0:
        return "nothing"
    shown = " ".join(str(token) for token in ids[:_IDS_SHOWN].tolist())
    return shown + " …" if len(ids) > _IDS_SHOWN else shown
