"""Checks the ids that a file gives to its tokens, and puts the tokens in the order of their ids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE, TokenKind


def quoted(name: bytes) -> str:
    """Return the start of a token or a line in quotes, for an error message."""
    return repr(name[:60].decode(errors="backslashreplace"))


def checked_ids(ids: list[Any]) -> Ints:
    """Return these values from a file as an array, or refuse the first that cannot be an id."""
    # This asks the same as the loop below, but much more quickly.
    are_integers = set(map(type, ids)) <= {int}
    if are_integers and min(ids, default=0) >= 0 and max(ids, default=0) < MAX_VOCABULARY_SIZE:
        return np.array(ids, np.int32)
    wrong = next(value for value in ids if type(value) is not int or not 0 <= value < MAX_VOCABULARY_SIZE)
    if isinstance(wrong, str):
        raise UserError(f"it has the id {wrong[:40]!r} in quotes, where a plain number belongs")
    raise UserError(
        f"it has the id {str(wrong)[:40]}, and ids run from 0 to {MAX_VOCABULARY_SIZE - 1:,} at most"
    )


def check_token_count(count: int) -> None:
    """Refuse a file that has more tokens than there can be ids for."""
    checked_ids([count])


def in_id_order(names: Packed, ids: Ints) -> tuple[Packed, NDArray[np.uint8]]:
    """Return the name and the `TokenKind` of each id from 0 on. An id that no token has is a gap.

    >>> names, kinds = in_id_order(Packed.of([b"b", b"a"]), ids=np.array([2, 0]))
    >>> list(names), [TokenKind(kind).name for kind in kinds]
    ([b'a', b'', b'b'], ['ORDINARY', 'GAP', 'ORDINARY'])
    """
    if len(ids) == 0:
        raise UserError("its vocabulary is empty")
    uses = np.bincount(ids)
    if uses.max() > 1:
        shared_id = uses.argmax()
        first, second = np.flatnonzero(ids == shared_id)[:2]
        raise UserError(
            f"it gives the id {shared_id} to both {quoted(names[first])} and {quoted(names[second])}"
        )
    # One empty name is put after the others, and every gap takes that one.
    index_of_id = np.full(len(uses), len(names))
    index_of_id[ids] = np.arange(len(ids))
    kinds = np.where(uses > 0, TokenKind.ORDINARY, TokenKind.GAP).astype(np.uint8)
    return Packed.joined([names, Packed.of([b""])]).take(index_of_id), kinds


def with_texts(texts: Packed, new: dict[int, bytes]) -> Packed:
    """Return a copy of the texts in which these ids have new ones. The ids may lie past the end.

    >>> list(with_texts(Packed.of([b"a", b"b"]), {0: b"x", 3: b"y"}))
    [b'x', b'b', b'', b'y']
    """
    if not new:
        return texts
    # Each id chooses its text from these: the old ones, then an empty one, then the new ones.
    choices = Packed.joined([texts, Packed.of([b"", *new.values()])])
    index_of_empty = len(texts)
    size = max(len(texts), max(new) + 1)
    index_of_id = np.minimum(np.arange(size), index_of_empty)
    index_of_id[list(new)] = index_of_empty + 1 + np.arange(len(new))
    return choices.take(index_of_id)
