"""Writes why a word splits as HTML, for notebooks and for the exported page that steps through its merges.

A *reason* is about one boundary between two tokens, and a *remark* is about a whole token.
"""

from itertools import pairwise

from bpe_explorer.analysis.sentence import Code, Part, Quote, Sentence, Tokens
from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.core.tokens.display import label
from bpe_explorer.figures.canvas import escaped
from bpe_explorer.figures.direction import directed

_LONGEST_LABEL = 14  # in characters


def quoted(text: str) -> str:
    """Return a text as code.

    `directed` puts a right-to-left word's leading space on its right, and <bdi> keeps such a word from
    reordering the sentence around it.
    """
    return f"<bdi><code>{escaped(directed(text))}</code></bdi>"


def reasons_html(word: WordExplanation, step: int) -> str:
    """Return a list with the remarks on the word after `step` merges, and the reason for each boundary."""
    # The word is the trace's symbols from `first` to just before `stop`.
    _, ids = word.trace.tokens_at(step, word.first, word.stop)
    labels = [quoted(label(word.tokenizer.token(token), _LONGEST_LABEL)) for token in ids.tolist()]
    items = [_sentence_html(remark.sentence) for remark in word.remarks_at(step)]
    for (left, right), boundary in zip(pairwise(labels), word.boundaries_at(step), strict=False):
        items.append(f"{left} | {right} <em>{boundary.reason}</em><br>{_sentence_html(boundary.sentence)}")
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def _sentence_html(sentence: Sentence) -> str:
    return "".join(_part_html(part) for part in sentence.parts)


def _part_html(part: Part) -> str:
    """Return one part of a sentence: a quotation, a regular expression, some tokens, or plain words."""
    if isinstance(part, Quote):
        return quoted(part.text)
    if isinstance(part, Code):
        return quoted(part.source)
    if isinstance(part, Tokens):
        return " ".join(quoted(token) for token in part.labels)
    return "<br>".join(escaped(line) for line in str(part).split("\n"))
