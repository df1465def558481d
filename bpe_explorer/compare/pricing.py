"""What a text costs at the user's own prices, and how much of it fits in a context."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from bpe_explorer.compare.rows import RowSplit
from bpe_explorer.compare.sheet import ABOUT_LOSS, TOKENS, UNKNOWN, WAY, CellValue, Field, Sheet, share
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import visible

MAX_PRICE = 1e9
MAX_CONTEXT = 2**31 - 1
_SHOWN_BYTES = 24


@dataclass(frozen=True)
class Terms:
    """Either may be unknown."""

    price: float | None = None  # of a million tokens
    context: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.price or 0) <= MAX_PRICE:
            raise UserError(f"A price is a number from 0 to {MAX_PRICE:,.0f}, such as 2.50.")
        if self.context is not None and not 1 <= self.context <= MAX_CONTEXT:
            raise UserError(f"A context size is a whole number of tokens, from 1 to {MAX_CONTEXT:,}.")

    def of(self, tokens: int) -> tuple[CellValue, CellValue]:
        """The cost, and the share of the context."""
        return None if self.price is None else tokens * self.price / 1e6, share(tokens, self.context)


def read_price(typed: str) -> float | None:
    """As people type one: $2.50, 2,50 €, or 1,250.5. Nothing means none."""
    text = regex.sub(r"[\s\p{Sc}]", "", typed)
    text = text.replace(",", "" if regex.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?", text) else ".")
    if text and not regex.fullmatch(r"([0-9]{1,12}\.?[0-9]*|\.[0-9]+)(e-?[0-9])?", text):
        raise UserError(f"{typed[:30]!r} is not a price. Type a number, such as 2.50.")
    return float(text) if text else None


def read_context(typed: str) -> int | None:
    """8192, 8,192, 128k or 1M, in which k is a thousand. Nothing means none."""
    if not (text := regex.sub(r"[\s,_]", "", typed).lower()):
        return None
    if not (parts := regex.fullmatch(r"([0-9]{1,12})|([0-9]{1,9}(?:\.[0-9]+)?)([km])", text)):
        raise UserError(f"{typed[:30]!r} is not a context size. Type a whole number, such as 8192 or 128k.")
    return int(parts[1]) if parts[1] else round(float(parts[2]) * {"k": 10**3, "m": 10**6}[parts[3]])


def _money(amount: float) -> str:
    """With four digits that count, however small it is."""
    decimals = max(2, 3 - int(f"{amount:e}".partition("e")[2])) if amount else 2
    whole, _, fraction = f"{amount:,.{min(decimals, 12)}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


PRICE = Field("price", "Price per million", "Your price for a million tokens, in any currency", _money)
CONTEXT = Field("context", "Context size", "The most tokens that your model reads at once", ",")
COST = Field("cost", "Cost", "Tokens times the price, divided by a million", _money, gains_by_loss=True)
CONTEXT_SHARE = Field(
    "context_share", "Of the context", "Tokens, divided by the context size", ".1%", gains_by_loss=True
)
_FIELDS = (
    WAY,
    PRICE,
    CONTEXT,
    TOKENS,
    COST,
    CONTEXT_SHARE,
    Field(
        "cut_off_at",
        "Bytes that fit",
        "The offset of the first token that does not fit, if there is one",
        ",",
    ),
    Field("cut_off_before", "Cut off before", "The start of the text that does not fit"),
)


@dataclass(frozen=True)
class Bill:
    split: RowSplit
    terms: Terms
    templated: bool  # the tokens that go around a text count too

    @property
    def tokens(self) -> int:
        return len(self.split.tokens) + self.split.row.around * self.templated

    @property
    def cut_off(self) -> int | None:
        """The template's tokens stay, as they do when Hugging Face truncates."""
        starts = self.split.tokens.starts
        if self.terms.context is None or self.tokens <= self.terms.context or not len(starts):
            return None
        return int(starts[max(0, len(starts) - (self.tokens - self.terms.context))])


def bills_sheet(bills: Sequence[Bill]) -> Sheet:
    lines = []
    for bill in bills:
        terms, cut_off = bill.terms, bill.cut_off
        lost = (
            None
            if cut_off is None
            else visible(bill.split.text[utf8.character_start(bill.split.text, cut_off) :], _SHOWN_BYTES)
        )
        lines.append(
            (
                bill.split.row.name,
                terms.price,
                terms.context,
                bill.tokens,
                *terms.of(bill.tokens),
                cut_off,
                lost,
            )
        )
    unknown = [(bill.split.unknown_share,) for bill in bills]
    with_unknown = Sheet(
        (*_FIELDS, UNKNOWN), [line + last for line, last in zip(lines, unknown, strict=True)], ABOUT_LOSS
    )
    return with_unknown if with_unknown.loses_text else Sheet(_FIELDS, lines)
