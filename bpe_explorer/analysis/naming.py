"""Tokens and merges as parts of a sentence."""

from bpe_explorer.analysis.sentence import Quote, Sentence, Step, Tokens
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import form_label, label
from bpe_explorer.core.tokens.forms import Rule


def quote(tokenizer: Tokenizer, token: int) -> Quote:
    return Quote(label(tokenizer.token(token)), int(token))


def split(tokenizer: Tokenizer, tokens: list[int], longest: int = 40) -> Tokens:
    return Tokens(tuple(label(tokenizer.token(token), longest) for token in tokens))


def pair(tokenizer: Tokenizer, left: int, right: int, link: str = "+") -> Sentence:
    return Sentence((quote(tokenizer, left), f" {link} ", quote(tokenizer, right)))


def merge(tokenizer: Tokenizer, step: int, link: str = "+") -> Sentence:
    left, right = tokenizer.merges[step - 1].tolist()
    return pair(tokenizer, left, right, link)


def merge_at(tokenizer: Tokenizer, step: int) -> Sentence:
    return Sentence.of("{pair} ({step})", pair=merge(tokenizer, step), step=Step(step))


def rule(named: Rule) -> Sentence:
    return Sentence((Quote(form_label(named.left)), " + ", Quote(form_label(named.right))))
