"""This file describes a tokenizer in a few lines for the window, and says why it lacks steps or editing."""

from bpe_explorer.analysis.why.pattern_cut import visible_rule
from bpe_explorer.core.pipeline.finders import Literal
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.rewriters import Replace
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import in_a_line, label
from bpe_explorer.core.tokens.vocabulary import TokenKind

_LONGEST_RULE = 70  # characters
MOST_SPECIALS = 12
SPECIALS_TITLE = "Special tokens"
_MOST_TEMPLATE_TOKENS = 5  # on each side of the text


def why_no_steps(tokenizer: Tokenizer) -> str:
    """Say why there are no merges to step through. Return "" if there are some."""
    model = tokenizer.model
    if not model.has_steps:
        return f"{model.name} has no merges: it {model.method}."
    if tokenizer.last_step == 0:
        return "This tokenizer has no merges."
    return ""


def why_not_editable(tokenizer: Tokenizer) -> str:
    """Say why the merges cannot be changed. Return "" if they can."""
    model = tokenizer.model
    if model.is_editable:
        return ""
    return why_no_steps(tokenizer) or f"Only BPE's merges can be changed, and these are {model.name}'s."


def special_ids(tokenizer: Tokenizer) -> list[int]:
    return [token.id for token in tokenizer.pipeline.added if token.special]


def summary_of(tokenizer: Tokenizer) -> dict[str, str]:
    """Return the lines of the summary by their titles. A line with nothing to say is left out."""
    pipeline = tokenizer.pipeline
    lines = {
        "Model": _model_line(tokenizer),
        "Tokens": _tokens_line(tokenizer),
        "Merges": _merges_line(tokenizer),
        "Template": _template_line(tokenizer),
        "Normalises": _rules_line(pipeline.normalisers),
        "Pre-tokenizes": _rules_line(_stages_that_cut(pipeline)) or "not at all: a whole text is one piece",
        SPECIALS_TITLE: ", ".join(first_specials(tokenizer)),
    }
    return {title: line for title, line in lines.items() if line}


def _model_line(tokenizer: Tokenizer) -> str:
    model = tokenizer.model
    traits = [f"{model.name} over {'bytes' if model.by_bytes else 'characters'}"]
    if (tokenizer.vocabulary.kinds == TokenKind.BYTE).any():
        traits.append("a character that it lacks is spelled in bytes")
    if model.looks_up:
        traits.append("a piece that is a token is taken whole")
    return "; ".join(traits)


def _tokens_line(tokenizer: Tokenizer) -> str:
    added = tokenizer.pipeline.added
    special_count = sum(token.special for token in added)
    return _total_with_parts(tokenizer.size, {"special": special_count, "added": len(added) - special_count})


def _merges_line(tokenizer: Tokenizer) -> str:
    if tokenizer.last_step == 0:
        return ""
    repeats = int((~tokenizer.model.merges.adds_token).sum())
    return _total_with_parts(tokenizer.last_step, {"add no token": repeats})


def _template_line(tokenizer: Tokenizer) -> str:
    template = tokenizer.template
    if not template:
        return ""
    before = [label(tokenizer.token(token)) for token in template.before[:_MOST_TEMPLATE_TOKENS]]
    after = [label(tokenizer.token(token)) for token in template.after[:_MOST_TEMPLATE_TOKENS]]
    return " ".join([*before, "…", *after])


def first_specials(tokenizer: Tokenizer) -> list[str]:
    """Name the first few special tokens, each with its id. If there are more, the last item is "…"."""
    ids = special_ids(tokenizer)
    named = [f"{label(tokenizer.token(token))} (id {token})" for token in ids[:MOST_SPECIALS]]
    if len(ids) > MOST_SPECIALS:
        named.append("…")
    return named


def _total_with_parts(total: int, parts: dict[str, int]) -> str:
    """Write a total such as "1,000 (2 special)". A part whose count is 0 is left out."""
    listed = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    return f"{total:,} ({listed})" if listed else f"{total:,}"


def _stages_that_cut(pipeline: Pipeline) -> tuple[Stage, ...]:
    """Return the pre-tokenizers, except one that can never find a place to cut.

    Gemma's file cuts at spaces, after its last normaliser has replaced them all.
    """
    space = Literal(" ")
    if not pipeline.normalisers or pipeline.normalisers[-1] != Replace(space, "▁"):
        return pipeline.pre_tokenizers
    return tuple(stage for stage in pipeline.pre_tokenizers if stage != Splitter(space, Keep.WITH_PREVIOUS))


def _rules_line(stages: tuple[Stage, ...]) -> str:
    return in_a_line((visible_rule(stage.rule) for stage in stages), _LONGEST_RULE)
