"""The sentences in which the window, the command and the library give a verdict."""

from bpe_explorer.analysis.sentence import Quote, Sentence, Tokens
from bpe_explorer.compare.verdict.judging import Verdict
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, visible

_LONGEST_QUOTE = 60  # in characters
_MOST_TOKENS = 12


def headline_of(verdict: Verdict) -> Sentence:
    """Return the answer in a sentence or two."""
    witness = verdict.witness
    if witness:
        manner = ""
        if witness.specials:
            manner = " when special tokens are recognised"
            for which in verdict.supplied_to:
                manner += f" (we supplied the {which}'s, as its file holds none)"
        if witness.template:
            manner = " when the template is added"
        text = Quote(visible(witness.text.encode(), _LONGEST_QUOTE))
        rest = f" {_on_ordinary_text(verdict)}" if manner else ""
        return Sentence.of(
            "Different: {text} gets other ids{manner}.{rest}", text=text, manner=manner, rest=rest
        )
    if not verdict.differences:
        return Sentence.of("The same: every stage is built alike, so every text gets the same ids.")
    if not verdict.is_open_to_texts:
        return Sentence.of("Undecided: every plain text gets the same ids, but a chat may not.")
    tried = counted(verdict.tried, "text")
    return Sentence.plain(
        f"Undecided: they are built differently, but gave the same ids for all {tried} tried."
    )


def _on_ordinary_text(verdict: Verdict) -> str:
    """Say what is known of text that is encoded without special tokens and without the template."""
    if not verdict.may_differ_on_plain_text:
        return "Without it, every text gets the same ids."
    return f"Ordinary text got the same ids in all {counted(verdict.tried, 'text')} tried."


def tokens_and_ids(tokenizer: Tokenizer, ids: tuple[int, ...]) -> Sentence:
    """Return what one tokenizer makes of a witness, as in: “a” “b” (64 65)."""
    if not ids:
        return Sentence.of("no tokens")
    shown = ids[:_MOST_TOKENS]
    tokens = Tokens(tuple(label(tokenizer.token(token)) for token in shown))
    numbers = " ".join(map(str, shown))
    if len(ids) > len(shown):
        numbers += f" and {len(ids) - len(shown):,} more"
    return Sentence.of("{tokens} ({numbers})", tokens=tokens, numbers=numbers)
