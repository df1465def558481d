"""Words for what sets one training run apart from others of the same name."""

from collections import defaultdict
from collections.abc import Sequence

from bpe_explorer.core.settings import DEFAULT_MIN_COUNT, Settings
from bpe_explorer.core.tokens.display import byte_size, counted, visible, with_repeats_numbered
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.weights import weight_text
from bpe_explorer.project.edits import AddSpecials, ByHand, Extend, Prune
from bpe_explorer.project.forks import Snapshot
from bpe_explorer.project.project import Project

# For each respect in which runs can differ, a phrase such as "4,096 tokens". What is usual has none.
Traits = dict[str, str]

_FORK = "fork"  # the respect in which a fork differs from its original
_WORD_FOR_EDIT: dict[type, str] = {
    Prune: "pruned",
    Extend: "extended",
    AddSpecials: "new special tokens",
    ByHand: "by hand",
}
_LONGEST_PATTERN = 24  # characters
_MOST_SOURCES_NAMED = 4


def traits_of(project: Project) -> Traits:
    """Return the traits of the tokenizer on show, with the most telling first."""
    traits = _traits_of_training(project.family.snapshot)
    if project.fork:
        of_original = _traits_of_training(project.family.original)
        words = [_WORD_FOR_EDIT.get(type(edit)) for edit in project.fork.edits]
        changes = [word for word in dict.fromkeys(words) if word]
        unchanged = {}
        for respect, phrase in traits.items():
            if phrase == of_original.get(respect):
                unchanged[respect] = phrase
            else:
                changes.append(phrase)
        if changes:
            traits = {_FORK: ", ".join(changes), **unchanged}
    traits["size"] = counted(project.tokenizer.size, "token")
    return traits


def names_apart(titles: Sequence[str], traits: Sequence[Traits]) -> list[str]:
    """Return a distinct name for each run. Those that share a title get the traits in which they differ.

    A fork's name always says how it differs from its original.

    >>> small, large = {"ties": "first-seen ties", "size": "300 tokens"}, {"size": "500 tokens"}
    >>> names_apart(["a", "a", "b"], [small, large, large])
    ['a, first-seen ties, 300 tokens', 'a, 500 tokens', 'b']
    """
    traits_by_title = defaultdict(list)
    for title, own in zip(titles, traits, strict=True):
        traits_by_title[title].append(own)
    names = []
    for title, own in zip(titles, traits, strict=True):
        parts = [title]
        for respect, phrase in own.items():
            differs = any(other.get(respect) != phrase for other in traits_by_title[title])
            if differs or respect == _FORK:
                parts.append(phrase)
        names.append(", ".join(parts))
    return with_repeats_numbered(names)


def _traits_of_training(snapshot: Snapshot) -> Traits:
    if not snapshot.training or not snapshot.corpus:
        return {}
    settings = snapshot.training.settings
    return _traits_of_method(settings) | _traits_of_settings(settings) | _traits_of_corpus(snapshot.corpus)


def _traits_of_method(settings: Settings) -> Traits:
    traits = {}
    if settings.super_from is not None:
        traits["super"] = f"SuperBPE from {settings.super_from:,}"
    if settings.max_token_bytes is not None:
        traits["longest"] = f"up to {counted(settings.max_token_bytes, 'byte')}"
    if settings.whole_characters:
        traits["whole"] = "whole characters"
    return traits


def _traits_of_settings(settings: Settings) -> Traits:
    traits = {"preset": settings.preset}
    if settings.pattern != settings.defaults.pattern:
        traits["pattern"] = f"cut by {visible(settings.pattern.encode(), _LONGEST_PATTERN)}"
    if settings.ties is not settings.defaults.ties:
        traits["ties"] = f"{settings.ties} ties"
    if settings.min_count != DEFAULT_MIN_COUNT:
        traits["min_count"] = f"minimum count {settings.min_count:,}"
    if settings.normalisers:
        traits["normalisers"] = " and ".join(settings.normalisers)
    if settings.specials:
        traits["specials"] = counted(len(settings.specials), "special token")
    return traits


def _traits_of_corpus(corpus: Corpus) -> Traits:
    traits = {}
    if corpus.parallel_files:
        traits["parity"] = "parity-aware"
    weighted = [source for source in corpus.sources if source.weight != 1]
    if weighted:
        named = [f"{source.name} ×{weight_text(source.weight)}" for source in weighted]
        traits["weights"] = ", ".join(named[:_MOST_SOURCES_NAMED])
    traits["corpus"] = f"on {byte_size(corpus.size)}"
    return traits
