"""An explanation's sentences as HTML, for the stepping page and for notebooks."""

from bpe_explorer.analysis.sentence import Code, Part, Quote, Sentence, Tokens
from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.core.tokens.display import label
from bpe_explorer.figures.canvas import escaped
from bpe_explorer.figures.direction import directed


def quoted(text: str) -> str:
    """Isolated, so that right-to-left text does not reorder the sentence around it."""
    return f"<bdi><code>{escaped(directed(text))}</code></bdi>"


def reasons_html(word: WordExplanation, step: int) -> str:
    ids = word.trace.tokens_at(step, word.first, word.stop)[1].tolist()
    labels = [quoted(label(word.tokenizer.token(token), 14)) for token in ids]
    items = [_sentence(remark.sentence) for remark in word.remarks_at(step)]
    for left, boundary, right in zip(labels, word.boundaries_at(step), labels[1:], strict=False):
        items.append(f"{left} | {right} <em>{boundary.reason}</em><br>{_sentence(boundary.sentence)}")
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def _sentence(sentence: Sentence) -> str:
    return "".join(map(_part, sentence.parts))


def _part(part: Part) -> str:
    match part:
        case Quote(text) | Code(text):
            return quoted(text)
        case Tokens(labels):
            return " ".join(map(quoted, labels))
    return "<br>".join(map(escaped, str(part).split("\n")))
