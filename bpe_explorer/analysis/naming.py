"""This file names tokens and merges as parts of a `Sentence`. Callers write `naming.quote(...)` and so on."""

from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink, Tokens
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import form_label, label
from bpe_explorer.core.tokens.forms import Rule


def quote(tokenizer: Tokenizer, token: int) -> Quote:
    """Name one token, as in “th”."""
    return Quote(label(tokenizer.token(token)), int(token))


def split(tokenizer: Tokenizer, tokens: list[int]) -> Tokens:
    """Name a row of tokens, as in “th” “e”."""
    return Tokens(tuple(label(tokenizer.token(token)) for token in tokens))


def pair(tokenizer: Tokenizer, left: int, right: int, link: str = "+") -> Sentence:
    """Name two tokens with a sign or a word between them, as in “t” + “h”."""
    return Sentence((quote(tokenizer, left), f" {link} ", quote(tokenizer, right)))


def merge(tokenizer: Tokenizer, step: int, link: str = "+") -> Sentence:
    """Name the pair that this step joins."""
    left, right = tokenizer.merges[step - 1].tolist()
    return pair(tokenizer, left, right, link)


def merge_at(tokenizer: Tokenizer, step: int) -> Sentence:
    """Name a merge with its step, as in “t” + “h” (step 2)."""
    return Sentence.of("{pair} ({step})", pair=merge(tokenizer, step), step=StepLink(step))


def rule(named: Rule) -> Sentence:
    """Name a merge that is given by its two texts, and that the tokenizer need not have."""
    return Sentence((Quote(form_label(named.left)), " + ", Quote(form_label(named.right))))
