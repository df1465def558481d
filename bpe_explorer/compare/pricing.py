"""This file works out what a text costs at the user's own prices, and how much of it fits in a context.

A context is the most tokens that a model reads at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from bpe_explorer.compare.rows import RowSplit
from bpe_explorer.compare.sheet import ABOUT_LOSS, TOKENS, UNKNOWN, WAY, CellValue, Field, Sheet, share
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import visible

MAX_PRICE = 1e9
MAX_CONTEXT = 2**31 - 1
_TOKENS_PER_PRICE = 1e6  # A price is for a million tokens.
_LONGEST_EXCERPT = 24  # the characters that are shown of the text that does not fit
_LONGEST_QUOTE = 30  # the characters that an error repeats of what was typed

_SPACE_OR_CURRENCY_SIGN = regex.compile(r"[\s\p{Sc}]")
_WITH_THOUSANDS_COMMAS = regex.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")  # 1,250.5
_PRICE_NUMBER = regex.compile(r"([0-9]{1,12}\.?[0-9]*|\.[0-9]+)(e-?[0-9])?")  # 2.50, .5 or 1e-3
_DIGIT_SEPARATOR = regex.compile(r"[\s,_]")
_WHOLE_NUMBER = regex.compile(r"[0-9]{1,12}")
_NUMBER_WITH_SUFFIX = regex.compile(r"(?P<number>[0-9]{1,9}(\.[0-9]+)?)(?P<suffix>[km])")  # 128k or 1.5m
_VALUE_OF_SUFFIX = {"k": 10**3, "m": 10**6}

_SIGNIFICANT_DIGITS = 4  # of an amount of money
_FEWEST_DECIMALS = 2
_MOST_DECIMALS = 12


class Charge(NamedTuple):
    """What some tokens take. Each part is None if the user did not give the term that it needs."""

    cost: float | None
    context_share: float | None


@dataclass(frozen=True)
class Terms:
    """The price and the context size of the user's model. Either may be unknown."""

    price: float | None = None  # of a million tokens
    context: int | None = None  # in tokens

    def __post_init__(self) -> None:
        if self.price is not None and not 0 <= self.price <= MAX_PRICE:
            raise UserError(f"A price is a number from 0 to {MAX_PRICE:,.0f}, such as 2.50.")
        if self.context is not None and not 1 <= self.context <= MAX_CONTEXT:
            raise UserError(f"A context size is a whole number of tokens, from 1 to {MAX_CONTEXT:,}.")

    def of(self, tokens: int) -> Charge:
        """Return what this many tokens cost, and the share of the context that they fill."""
        cost = None if self.price is None else tokens * self.price / _TOKENS_PER_PRICE
        return Charge(cost, context_share=share(tokens, self.context))


def read_price(typed: str) -> float | None:
    """Read a price as people type one: "$2.50", "2,50 €" or "1,250.5". Return None if it is blank."""
    text = _SPACE_OR_CURRENCY_SIGN.sub("", typed)
    if not text:
        return None
    if _WITH_THOUSANDS_COMMAS.fullmatch(text):
        text = text.replace(",", "")
    text = text.replace(",", ".")  # Any other comma is a decimal point.
    if not _PRICE_NUMBER.fullmatch(text):
        raise UserError(f"{typed[:_LONGEST_QUOTE]!r} is not a price. Type a number, such as 2.50.")
    return float(text)


def read_context(typed: str) -> int | None:
    """Read a context size such as "8,192", "128k" or "1M", where k is 1,000. Return None if it is blank."""
    text = _DIGIT_SEPARATOR.sub("", typed).lower()
    if not text:
        return None
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if match := _NUMBER_WITH_SUFFIX.fullmatch(text):
        return round(float(match["number"]) * _VALUE_OF_SUFFIX[match["suffix"]])
    raise UserError(
        f"{typed[:_LONGEST_QUOTE]!r} is not a context size. Type a whole number, such as 8192 or 128k."
    )


def _money(amount: float) -> str:
    """Write an amount with four digits that count, however small it is: 1,250.50, 2.50 or 0.0001235."""
    _, _, exponent = f"{amount:e}".partition("e")  # 0.00012 is 1.2e-04, so its exponent is -4.
    decimals = _SIGNIFICANT_DIGITS - 1 - int(exponent)
    decimals = min(max(decimals, _FEWEST_DECIMALS), _MOST_DECIMALS)
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(_FEWEST_DECIMALS, "0")
    return f"{whole}.{fraction}"


PRICE = Field("price", "Price per million", "Your price for a million tokens, in any currency", _money)
CONTEXT = Field("context", "Context size", "The most tokens that your model reads at once", ",")
COST = Field(
    "cost",
    "Cost",
    "What the text costs: its tokens times the price, divided by a million",
    _money,
    gains_by_loss=True,
)
CONTEXT_SHARE = Field(
    "context_share",
    "Of the context",
    "How much of the model's context the text fills",
    ".1%",
    gains_by_loss=True,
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
    """One text as one tokenizer cuts it, with the terms on which it is charged."""

    split: RowSplit
    terms: Terms
    templated: bool  # whether the tokens that go around a text, such as [CLS] and [SEP], count too

    @property
    def tokens(self) -> int:
        if self.templated:
            return len(self.split.tokens) + self.split.row.template_length
        return len(self.split.tokens)

    @property
    def cut_off(self) -> int | None:
        """The byte offset of the first token that does not fit in the context, or None if all fit.

        The tokens that go around the text stay, as they do when Hugging Face truncates.
        """
        starts = self.split.tokens.starts
        if self.terms.context is None or len(starts) == 0:
            return None
        excess = self.tokens - self.terms.context
        if excess <= 0:
            return None
        first_dropped = max(0, len(starts) - excess)
        return int(starts[first_dropped])


def bills_sheet(bills: Sequence[Bill]) -> Sheet:
    """Return a table with a line for each bill. The share of unknown tokens is there only if it matters."""
    lines = [_line(bill) for bill in bills]
    longer_lines = [(*line, bill.split.unknown_share) for line, bill in zip(lines, bills, strict=True)]
    with_unknown = Sheet((*_FIELDS, UNKNOWN), longer_lines, caption=ABOUT_LOSS)
    if with_unknown.loses_text:
        return with_unknown
    return Sheet(_FIELDS, lines)


def _line(bill: Bill) -> tuple[CellValue, ...]:
    """Return the values for one bill, in the order of `_FIELDS`."""
    charge = bill.terms.of(bill.tokens)
    excerpt = None
    if bill.cut_off is not None:
        text = bill.split.text
        start = utf8.character_start(text, bill.cut_off)
        excerpt = visible(text[start:], _LONGEST_EXCERPT)
    return (
        bill.split.row.name,
        bill.terms.price,
        bill.terms.context,
        bill.tokens,
        charge.cost,
        charge.context_share,
        bill.cut_off,
        excerpt,
    )
