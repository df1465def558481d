"""Lists a tokenizer's merges."""

from argparse import Namespace
from functools import cache
from typing import Any

from bpe_explorer.cli.progress import say
from bpe_explorer.cli.sources import opened
from bpe_explorer.cli.token_json import as_json, print_json
from bpe_explorer.core.tokens.display import label
from bpe_explorer.project.project import Project


def run(options: Namespace) -> None:
    project = opened(options.tokenizer, options.pattern)
    tokenizer, training = project.tokenizer, project.training
    unknown = [None] * tokenizer.last_step
    counts = project.stats.counts.tolist() if project.stats else unknown
    ties = training.tied.tolist() if training else unknown
    if not tokenizer.last_step and not tokenizer.model.has_steps:
        say((f"A {tokenizer.model.name} tokenizer has no merges.",))
    token = cache(tokenizer.token)
    rows = []
    for step, (pair, count, tied) in enumerate(zip(tokenizer.merges.tolist(), counts, ties, strict=True), 1):
        left, right, made = map(token, (*pair, tokenizer.id_made_at(step)))
        extra = _particular_to_model(project, step)
        if options.json:
            tokens = {"left": as_json(left), "right": as_json(right), "token": as_json(made)}
            rows.append({"step": step, **tokens, "count": count, "tied": tied, **extra})
        else:
            labels = (label(each, None) for each in (left, right, made))
            last = (f"{value:.4g}" if name == "score" else name * value for name, value in extra.items())
            print(
                step,
                *labels,
                made.id,
                "" if count is None else count,
                "tied" if tied else "",
                *last,
                sep="\t",
            )
    if options.json:
        print_json(rows)


def _particular_to_model(project: Project, step: int) -> dict[str, Any]:
    if project.training and project.training.part_counts is not None:
        return {"score": project.training.score_at(step)}
    model = project.tokenizer.model
    return {"supermerge": bool(model.merges.crosses[step - 1])} if model.second_pass else {}
