"""The job that runs every check of an audit, for the window, the command and the library."""

from collections.abc import Sequence

from bpe_explorer.analysis.tokens.census import census_of
from bpe_explorer.audit import coverage, cuts, model_fit, odd_tokens
from bpe_explorer.audit.findings import AuditCheck, AuditReport, CheckResult, Status
from bpe_explorer.audit.model_files import ModelFiles, model_files_of
from bpe_explorer.audit.untrained import check_untrained
from bpe_explorer.compare.held_out import HeldOut
from bpe_explorer.core.base.job import Job, Progress, as_part, at_once
from bpe_explorer.project.project import Project


def audit_project(project: Project, files: Sequence[HeldOut] = ()) -> Job[AuditReport]:
    """Audit the tokenizer on show, at its last step. The round trip is also tried on the `files`."""
    tokenizer = project.tokenizer
    census = yield from as_part(Progress("Auditing", 0), census_of(tokenizer))
    model = model_files_of(project)
    checks = [
        at_once(coverage.check_bytes, tokenizer),
        at_once(coverage.check_scripts, census),
        coverage.check_round_trip(tokenizer, files),
        cuts.check_digits(tokenizer),
        at_once(cuts.check_indentation, tokenizer),
        cuts.check_combining_marks(tokenizer),
        at_once(odd_tokens.check_unreachable, census),
        at_once(odd_tokens.check_long_tokens, tokenizer),
        at_once(odd_tokens.check_partial_characters, census),
        odd_tokens.check_addresses_and_keys(tokenizer),
        at_once(odd_tokens.check_id_gaps, tokenizer),
        at_once(model_fit.check_special_ids, tokenizer, model),
        at_once(model_fit.check_embedding_rows, tokenizer, model),
        _check_untrained_unless_forked(project, model),
    ]
    results: list[CheckResult] = []
    for check in checks:
        yield Progress("Auditing", (len(results) + 1) / (len(checks) + 1))
        result = yield from check
        results.append(result)
    name = f"{project.name}, {project.fork.name}" if project.fork else project.name
    notes = tuple(note for file in files for note in file.notes)
    return AuditReport(name, tokenizer, tuple(results), notes)


def _check_untrained_unless_forked(project: Project, model: ModelFiles) -> Job[CheckResult]:
    if project.fork and model.embedding:
        message = "The weights were trained with the original's ids. Audit the original to rank its tokens."
        return CheckResult(AuditCheck.UNTRAINED, Status.SKIPPED, message)
    return (yield from check_untrained(project.tokenizer, model))
