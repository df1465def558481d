"""Finding merges and words."""

import numpy as np
import regex

from bpe_explorer.analysis.display import from_visible, label
from bpe_explorer.analysis.summary import why_no_steps
from bpe_explorer.core.packed import Ints
from bpe_explorer.core.piece_counts import PieceCounts
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.vocabulary import END_OF_WORD


def find_merges(tokenizer: Tokenizer, query: str) -> Ints:
    """Steps, the best matches first. `#12` is a step and `id 300` an id; a bare number is both, and text."""
    numbered = regex.fullmatch(r"\s*(#|step|id)?[\s:]*([0-9][0-9,]{0,11})\s*", query, regex.IGNORECASE)
    steps: list[int] = []
    if numbered:
        kind, number = (numbered[1] or "").lower(), int(numbered[2].replace(",", ""))
        makers = (np.flatnonzero(tokenizer.model.merges.results == min(number, 2**31 - 1)) + 1).tolist()
        steps = makers * (kind in ("id", "")) + [number] * (kind != "id")
        steps = [step for step in dict.fromkeys(steps) if 1 <= step <= tokenizer.last_step]
        if kind:
            return np.array(steps, np.int64)
    vocabulary = tokenizer.vocabulary
    left, plus, right = query.partition(" + ")  # a pair, as the table prints it
    query = left + right if plus and left and right else query
    wants_marker = query.endswith(END_OF_WORD) and bool(vocabulary.ends_word.any())
    needle = from_visible(query.removesuffix(END_OF_WORD) if wants_marker else query)
    found = vocabulary.tokens.containing(needle) & (vocabulary.ends_word | (not wants_marker))
    merged = tokenizer.model.merges.results
    matches = np.setdiff1d(np.flatnonzero(found[merged]) + 1, steps)
    exact = vocabulary.tokens.lengths[merged][matches - 1] == len(needle)
    return np.concatenate([np.array(steps, np.int64), matches[exact], matches[~exact]])


def why_none(tokenizer: Tokenizer, query: str) -> str:
    """For a search that found no merge, but may name a token all the same."""
    numbered = regex.fullmatch(r"\s*(?:id)?[\s:]*([0-9]{1,9})\s*", query, regex.IGNORECASE)
    added = (token.id for token in tokenizer.pipeline.added if token.content == query.strip())
    token = int(numbered[1]) if numbered else next(added, -1)
    if 0 <= token < len(tokenizer.vocabulary) and tokenizer.vocabulary.kinds[token]:
        return f"Id {token} is “{label(tokenizer.token(token))}”, which no merge makes."
    return why_no_steps(tokenizer) or (
        "No merge matches that. The alphabet's tokens are there from step 0, and have none."
    )


def find_words(counted: PieceCounts, query: str) -> Ints:
    """The pieces that contain the query, the most frequent first."""
    matches = np.flatnonzero(counted.pieces.containing(from_visible(query)))
    return matches[np.argsort(-counted.counts[matches], kind="stable")]
