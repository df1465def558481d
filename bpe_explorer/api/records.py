"""The plain values that the library hands out. They hold nothing of its insides."""

from dataclasses import dataclass

from bpe_explorer.project.project import Project


@dataclass(frozen=True)
class Token:
    """`data` is its bytes. `text` has `\\xNN` for any that are not UTF-8, and the marks `</w>` and `##`."""

    id: int
    text: str
    data: bytes


@dataclass(frozen=True)
class PlacedToken(Token):
    """A token of a text, with its place there as UTF-8 byte offsets."""

    start: int
    end: int


@dataclass(frozen=True)
class Merge:
    """`count` is how often the pair occurred in the corpus, or None without a corpus."""

    step: int
    left: Token
    right: Token
    token: Token
    count: int | None


@dataclass(frozen=True)
class Boundary:
    """Why a token starts at `offset`: a fixed `reason`, a `message` for people, and its `steps`."""

    offset: int
    reason: str
    message: str
    steps: tuple[int, ...]


def token_of(project: Project, token_id: int) -> Token:
    token = project.tokenizer.token(token_id)
    return Token(token.id, token.text, token.data)


def merge_of(project: Project, step: int) -> Merge:
    ids = *project.tokenizer.merges[step - 1].tolist(), project.tokenizer.id_made_at(step)
    left, right, made = (token_of(project, each) for each in ids)
    return Merge(step, left, right, made, int(project.stats.counts[step - 1]) if project.stats else None)
