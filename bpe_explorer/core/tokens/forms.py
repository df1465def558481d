"""Names for tokens and merges that mean the same in every tokenizer, as ids do not.

A token's *form* is its bytes together with its markers:

    the token    its form
    low          b"low"
    low</w>      b"low" + WORD_END      it ends a word
    ##ing        b"ing"                 WordPiece: it continues a word
    ing          WORD_START + b"ing"    WordPiece: it starts a word

WordPiece's marker is turned round like this so that joining two tokens always just joins their forms.
A merge can then be named apart from any list of merges, as a pair of forms, which is called a *rule*.
"""

from typing import NamedTuple

from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokens.vocabulary import Token, Vocabulary

# No text holds these bytes, so they cannot be mistaken for a part of a token.
WORD_START = b"\xff\0\xfe"
WORD_END = b"\xff\0\xff"

_NO_ID = -1


class Rule(NamedTuple):
    """A merge, named by the forms of the two tokens that it joins."""

    left: bytes
    right: bytes

    @property
    def result(self) -> bytes:
        """The form of the token that the merge makes."""
        return self.left + self.right

    @property
    def is_within_a_word(self) -> bool:
        """Whether the two tokens can be neighbours in one word, with no marker between them."""
        return not self.left.endswith(WORD_END) and not self.right.startswith(WORD_START)


def forms_of(vocabulary: Vocabulary) -> Packed:
    """Return the form of each token, in the order of the ids."""
    forms = vocabulary.tokens
    # A start is marked only in a vocabulary that tells the tokens inside a word apart.
    if vocabulary.continues_word.any():
        forms = forms.led_by(WORD_START, ~vocabulary.continues_word)
    if vocabulary.ends_word.any():
        forms = forms.followed_by(WORD_END, vocabulary.ends_word)
    return forms


def token_for(form: bytes) -> Token:
    """Return a token by which to show this form. It has no real id.

    >>> token_for(b"low" + WORD_END).text
    'low</w>'
    """
    data = form.removeprefix(WORD_START).removesuffix(WORD_END)
    return Token(_NO_ID, data, ends_word=form.endswith(WORD_END))
