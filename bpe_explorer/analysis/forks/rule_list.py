"""An ordered list of merges as a person types it."""

import regex

from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import from_visible, label
from bpe_explorer.core.tokens.forms import WORD_END, WORD_START, Rule
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD

_IN_A_ROW = regex.compile(r"[^\s+]+ ?\+ ?[^\s+]+?(?:[,;] *[^\s+]+ ?\+ ?[^\s+]+?)+")
_RULE = regex.compile(r"(\S+)\s+(?:\+\s+)?(\S+)|(\S+?)\+(\S+)")
_NUMBERING = regex.compile(r"\d+[.)]\s+(?=\S+\s*\+\s*\S)")


def parse_rules(tokenizer: Tokenizer, text: str) -> list[tuple[int, Rule]]:
    """Each with its line number. The lines of a merges.txt will do too."""
    lines = regex.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    has_header = lines[0].startswith("#version")
    is_spelled = tokenizer.model.by_bytes and (has_header or "Ġ" in text) and " + " not in text
    rules = []
    for number, line in enumerate(lines, 1):
        line = line.strip(" \t")
        if not line or (has_header and number == 1):
            continue
        line = line[found.end() :] if (found := _NUMBERING.match(line)) else line
        for written in (
            regex.split(r"(?<=[^\s+] *)[,;] *(?=[^\s+])", line) if _IN_A_ROW.fullmatch(line) else [line]
        ):
            if not (parts := _RULE.fullmatch(written)):
                raise UserError(
                    f"Line {number:,}: “{written[:40]}” is not a rule. Write two tokens, as in “t + h”, "
                    "with · for a space."
                )
            rules.append(
                (number, Rule(*(_form(tokenizer, part, is_spelled) for part in parts.groups() if part)))
            )
    return rules


def written_rules(tokenizer: Tokenizer, steps: range) -> str:
    return "".join(
        " + ".join(_written(tokenizer, token) for token in tokenizer.merges[step - 1].tolist()) + "\n"
        for step in steps
    )


def _form(tokenizer: Tokenizer, part: str, is_spelled: bool) -> bytes:
    start = end = b""
    if tokenizer.marks_word_ends and part.endswith(END_OF_WORD):
        part, end = part.removesuffix(END_OF_WORD), WORD_END
    if tokenizer.marks_word_starts:
        inner = part.startswith(INSIDE_WORD) and part != INSIDE_WORD
        part, start = (part.removeprefix(INSIDE_WORD), b"") if inner else (part, WORD_START)
    return start + (unspelled(Packed.of([part.encode()]))[0][0] if is_spelled else from_visible(part)) + end


def _written(tokenizer: Tokenizer, token_id: int) -> str:
    """In bytes, where its label would be read as something else."""
    token = tokenizer.token(token_id)
    if _form(tokenizer, shown := label(token, None), False) == tokenizer.form_of(token_id):
        return shown
    return token.marked("".join(f"\\x{byte:02x}" for byte in token.data))
