"""A `StageDifference` is one way in which two tokenizers are built differently."""

from dataclasses import dataclass
from enum import StrEnum

MOST_SUSPECTS = 2000  # of one difference


class StageName(StrEnum):
    """Where two tokenizers can part. The values are those of the `diff` command's JSON."""

    ADDED_TOKENS = "added-tokens"
    NORMALISER = "normaliser"
    PATTERN = "pattern"
    VOCABULARY = "vocabulary"
    IDS = "ids"
    MERGES = "merges"
    MODEL = "model"
    TEMPLATE = "template"

    @property
    def in_words(self) -> str:
        return self.value.replace("-", " ")


@dataclass(frozen=True)
class StageDifference:
    """One way in which two tokenizers are built differently. It may or may not change the ids of a text.

    `suspects` are the bytes whose ids it is most likely to change.
    """

    stage: StageName
    message: str
    suspects: tuple[bytes, ...] = ()
