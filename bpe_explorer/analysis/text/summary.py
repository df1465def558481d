"""What a tokenizer is, in a few lines."""

from bpe_explorer.analysis.why.pattern_cut import visible_rule
from bpe_explorer.core.pipeline.finders import Literal
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.rewriters import Replace
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import in_a_line, label
from bpe_explorer.core.tokens.vocabulary import TokenKind

_LONGEST_RULE = 70
_MOST_SPECIALS = 12


def why_no_steps(tokenizer: Tokenizer) -> str:
    """Empty if there are some."""
    model = tokenizer.model
    if model.has_steps:
        return "" if tokenizer.last_step else "There are no merges."
    return f"{model.name} has no merges: it {model.method}."


def why_not_editable(tokenizer: Tokenizer) -> str:
    """Empty for BPE."""
    if tokenizer.model.is_editable:
        return ""
    return (
        why_no_steps(tokenizer)
        or f"Only BPE's merges can be changed, and these are {tokenizer.model.name}'s."
    )


def summary_of(tokenizer: Tokenizer) -> dict[str, str]:
    model, pipeline, template = tokenizer.model, tokenizer.pipeline, tokenizer.template
    specials = sum(token.special for token in pipeline.added)
    repeats = int((~model.merges.adds_token).sum())
    traits = [f"{model.name} over {'bytes' if model.by_bytes else 'characters'}"]
    traits += ["byte fallback"] * bool((tokenizer.vocabulary.kinds == TokenKind.BYTE).any())
    traits += ["whole pieces are looked up first"] * model.looks_up
    before, after = (
        [label(tokenizer.token(token)) for token in side[:5]] for side in (template.before, template.after)
    )
    some = [token for token in pipeline.added if token.special][:_MOST_SPECIALS]
    named = [f"{label(tokenizer.token(token.id))} {token.id}" for token in some]
    lines = {
        "Model": "; ".join(traits),
        "Tokens": _with_parts(tokenizer.size, {"special": specials, "added": len(pipeline.added) - specials}),
        "Merges": _with_parts(tokenizer.last_step, {"add no token": repeats}) if tokenizer.last_step else "",
        "Template": " ".join([*before, "…", *after]) if template else "",
        "Normalises": _rules(pipeline.normalisers),
        "Pre-tokenizes": _rules(_effective_cuts(pipeline)) or "not at all: a whole text is one piece",
        "Special tokens": ", ".join(named + ["…"] * (specials > len(named))),
    }
    return {name: line for name, line in lines.items() if line}


def _with_parts(total: int, parts: dict[str, int]) -> str:
    listed = ", ".join(f"{count:,} {kind}" for kind, count in parts.items() if count)
    return f"{total:,}" + f" ({listed})" * bool(listed)


def _effective_cuts(pipeline: Pipeline) -> tuple[Stage, ...]:
    """Gemma's file cuts at spaces, after its normaliser has replaced them all."""
    space = Literal(" ")
    if pipeline.normalisers[-1:] != (Replace(space, "▁"),):
        return pipeline.pre_tokenizers
    return tuple(each for each in pipeline.pre_tokenizers if each != Splitter(space, Keep.WITH_PREVIOUS))


def _rules(stages: tuple[Stage, ...]) -> str:
    return in_a_line((visible_rule(stage.rule) for stage in stages), _LONGEST_RULE)
