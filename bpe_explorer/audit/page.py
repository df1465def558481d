"""Writes an audit as one HTML page, which has no script and needs no other file."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bpe_explorer.audit.findings import AuditReport
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.project.html_templates import templates_in_resources


class _Story(NamedTuple):
    """How a token is made, and what it becomes a part of."""

    step: int  # the first that makes it, or 0 if none does
    parts: list[int]  # the two ids that this step joins
    longer: list[int]  # the ids of the tokens that merges make with it


def page_of(report: AuditReport) -> str:
    """Return the page's HTML. Its layout and its fixed words are in resources/audit/page.html."""
    environment = templates_in_resources("audit")
    environment.filters["thousands"] = "{:,}".format
    tokenizer = report.tokenizer
    return environment.get_template("page.html").render(
        report=report,
        counted=counted,
        label_of=lambda token: label(tokenizer.token(token)),
        story_of=partial(_story_of, tokenizer),
    )


def write_page(report: AuditReport, path: Path, inputs: tuple[Path, ...]) -> Job[None]:
    """Write the page, but never over one of the `inputs`."""
    check_target(path, inputs)
    yield None
    page = page_of(report)
    with atomic_write(path) as stream:
        stream.write(page.encode(errors="replace"))


def _story_of(tokenizer: Tokenizer, token: int) -> _Story:
    step = tokenizer.step_that_made(token)
    parts = tokenizer.merges[step - 1].tolist() if step else []
    is_a_part = (tokenizer.merges == token).any(axis=1)
    longer = np.unique(tokenizer.model.merges.results[is_a_part]).tolist()
    return _Story(step, parts, longer)
