"""The models that can be trained."""

from enum import StrEnum


class ModelKind(StrEnum):
    BPE = "bpe"
    WORDPIECE = "wordpiece"
    UNIGRAM = "unigram"
    BOUNDLESS = "boundless"
    WORD = "word"
    CHARACTER = "char"
    BYTE = "byte"

    @property
    def heading(self) -> str:
        return _DESCRIPTIONS[self][0]

    @property
    def summary(self) -> str:
        return _DESCRIPTIONS[self][1]

    @property
    def has_merges(self) -> bool:
        return self in (ModelKind.BPE, ModelKind.WORDPIECE, ModelKind.BOUNDLESS)


_DESCRIPTIONS = {
    ModelKind.BPE: ("BPE", "Merges the most frequent pair, again and again"),
    ModelKind.WORDPIECE: (
        "WordPiece",
        "Merges by count(ab) / (count(a) · count(b)), and encodes by longest match",
    ),
    ModelKind.UNIGRAM: ("Unigram", "Scores many tokens by EM, and prunes those that it misses least"),
    ModelKind.BOUNDLESS: ("BoundlessBPE", "BPE, with supermerges that join whole words"),
    ModelKind.WORD: ("Words", "A baseline: the commonest words, and an unknown token for the rest"),
    ModelKind.CHARACTER: ("Characters", "A baseline: a token for each character of the corpus"),
    ModelKind.BYTE: ("Bytes", "A baseline: 256 tokens, and nothing is ever unknown"),
}
