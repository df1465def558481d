"""A project's forks in its file: each one's edits, and the corpora that those brought along."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any, get_args

from bpe_explorer.core.base.piece_counts import MAX_CORPUS_BYTES
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.forms import WORD_END, WORD_START, Rule
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.project.bpex.manifest import (
    Members,
    corpus_fields,
    corpus_in,
    corpus_members,
    pieces_in,
    require,
    settings_in,
    typed,
)
from bpe_explorer.project.edits import Attach, Ban, CountedCorpus, Edit, Extend
from bpe_explorer.project.forks import Fork, Forks, Snapshot

FORKS = "forks.json"
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Edit)}
_MOST_STEPS = 4 * MAX_VOCABULARY_SIZE


def fork_members(forks: Forks) -> dict[str, bytes]:
    corpora: dict[CountedCorpus, int] = {}

    def plain(value: Any) -> Any:
        match value:
            case Rule():
                return " ".join(map(_form_text, value))
            case tuple():
                return list(map(plain, value))
            case CountedCorpus():
                return corpora.setdefault(value, len(corpora))
            case Settings():
                return asdict(value)
            case int() | str() | None:
                return value
        parts = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
        return {"kind": type(value).__name__.lower(), **parts}

    listed = [
        {"number": fork.number, "edits": plain(fork.edits), "undone": plain(fork.undone)}
        for fork in forks.each
    ]
    described = [corpus_fields(each.corpus) | {"added": each.added, "bytes": each.size} for each in corpora]
    members = {FORKS: json.dumps({"shown": forks.shown, "forks": listed, "corpora": described}).encode()}
    for counted, number in corpora.items():
        parts = corpus_members(counted.corpus, counted.pieces)
        members |= {f"corpora/{number}/{name}": data for name, data in parts.items()}
    return members


def forks_in(members: Members, original: Snapshot) -> Forks:
    """None of them is worked out yet."""
    document = json.loads(members[FORKS])
    corpora = {number: _counted(each, members, number) for number, each in enumerate(document["corpora"])}

    def edit_of(described: dict[str, Any]) -> Any:
        kind = _KINDS[described["kind"]]
        edit = kind(*(readers[field.name](described[field.name]) for field in fields(kind)))
        require(not isinstance(edit, Extend | Attach) or edit.counted, "an edit lacks its corpus")
        require(getattr(edit, "step", 1), "an edit is at step 0")
        return edit

    readers: dict[str, Callable[[Any], Any]] = {
        "rule": _rule,
        **dict.fromkeys(("rules", "added"), lambda rules: tuple(map(_rule, rules))),
        **dict.fromkeys(("step", "old_step"), lambda step: _number(step, _MOST_STEPS)),
        **dict.fromkeys(("title", "pattern"), lambda text: typed(text, str)),
        "bans": lambda bans: tuple(typed(edit_of(each), Ban) for each in bans),
        "settings": settings_in,
        "counted": lambda number: None if number is None else corpora[number],
    }
    each = tuple(
        Fork(typed(fork["number"], int), *(tuple(map(edit_of, fork[key])) for key in ("edits", "undone")))  # type: ignore[arg-type]
        for fork in document["forks"]
    )
    numbers = [0, *(fork.number for fork in each)]
    require(len(set(numbers)) == len(numbers) and document["shown"] in numbers, "its forks are misnumbered")
    return Forks(original, each, document["shown"])


def _counted(described: dict[str, Any], members: Members, number: int) -> CountedCorpus:
    folder = f"corpora/{number}/"
    own = {name.removeprefix(folder): data for name, data in members.items() if name.startswith(folder)}
    added, size = (_number(described[key], MAX_CORPUS_BYTES) for key in ("added", "bytes"))
    return CountedCorpus(corpus_in(described, own), pieces_in(own), added, size)


def _number(value: Any, most: int) -> int:
    require(0 <= typed(value, int) <= most, "a fork holds an impossible number")
    return int(value)


def _form_text(form: bytes) -> str:
    bare = form.removeprefix(WORD_START).removesuffix(WORD_END)
    return "^" * form.startswith(WORD_START) + bare.hex() + "$" * form.endswith(WORD_END)


def _rule(text: Any) -> Rule:
    forms = typed(text, str).replace("^", WORD_START.hex()).replace("$", WORD_END.hex()).split(" ")
    return Rule(*map(bytes.fromhex, forms))
