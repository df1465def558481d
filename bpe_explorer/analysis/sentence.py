"""This file has the sentences in which answers are given.

A `Sentence` keeps its quotations, steps and other special parts apart from its plain words. So the window can
style them and make links of them, while the commands and the library just print `str(sentence)`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Self


@dataclass(frozen=True)
class Quote:
    """Some of the user's text, in which spaces and other unseen characters have been made visible."""

    text: str
    token: int | None = None  # its id, if it is a token of the tokenizer on show

    def __str__(self) -> str:
        return f"“{self.text}”"


@dataclass(frozen=True)
class Tokens:
    """One way to split a text. Each token has been made visible, as in a `Quote`."""

    labels: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(str(Quote(label)) for label in self.labels)


@dataclass(frozen=True)
class StepLink:
    """A step of the tokenizer on show, to which the window can jump."""

    number: int
    opens_sentence: bool = False

    def __str__(self) -> str:
        word = "Step" if self.opens_sentence else "step"
        return f"{word} {self.number:,}"


@dataclass(frozen=True)
class Code:
    """A regular expression."""

    source: str

    def __str__(self) -> str:
        return self.source.replace(" ", "·")  # Among words, a space of its own would go unseen.


@dataclass(frozen=True)
class Aside:
    """Words that matter less than the rest."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Link:
    """Something to do, which the window may offer. The plain sentence leaves it out."""

    text: str
    target: object  # what the panel that shows the link is given when it is clicked

    def __str__(self) -> str:
        return ""


Part = str | Quote | Tokens | StepLink | Code | Aside | Link


@dataclass(frozen=True)
class Sentence:
    """A sentence, or a part of one, or several."""

    parts: tuple[Part, ...]

    @classmethod
    def plain(cls, words: str) -> Self:
        """Return a sentence that has only plain words. Any braces in them stay as they are."""
        return cls((words,))

    @classmethod
    def of(cls, template: str, **fields: "Part | Sentence") -> Self:
        """Fill in a template, as `str.format` does.

        >>> print(Sentence.of("{token} is made at {step}.", token=Quote("th"), step=StepLink(2)))
        “th” is made at step 2.
        """
        parts: list[Part] = []
        for words, field_name, _, _ in Formatter().parse(template):
            parts.append(words)
            if field_name:
                parts += _parts_of(fields[field_name])
        return cls(tuple(part for part in parts if part != ""))

    @classmethod
    def listing(cls, items: Sequence["Quote | Sentence"], last: str = " and ") -> Self:
        """List the items with commas between them, but with `last` before the last one."""
        parts: list[Part] = []
        for index, item in enumerate(items):
            if index > 0:
                parts.append(last if index == len(items) - 1 else ", ")
            parts += _parts_of(item)
        return cls(tuple(parts))

    def unlinked(self) -> "Sentence":
        """Return the same words without links.

        That is for a sentence about a tokenizer that is not on show, whose steps and ids would lead astray.
        """
        parts: list[Part] = []
        for part in self.parts:
            if isinstance(part, StepLink | Link):
                parts.append(str(part))
            elif isinstance(part, Quote):
                parts.append(Quote(part.text))
            else:
                parts.append(part)
        return Sentence(tuple(parts))

    def __str__(self) -> str:
        return "".join(map(str, self.parts)).rstrip(" ")


def _parts_of(item: Part | Sentence) -> tuple[Part, ...]:
    return item.parts if isinstance(item, Sentence) else (item,)
