"""These checks ask whether a tokenizer fits its model: in its special ids, and in its number of ids."""

import numpy as np

from bpe_explorer.audit.findings import AuditCheck, CheckResult, Example, Status
from bpe_explorer.audit.model_files import ModelFiles
from bpe_explorer.core.base import utf8
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label, visible
from bpe_explorer.core.tokens.vocabulary import TokenKind

_ROLES = ("bos", "eos", "pad", "unk", "sep", "cls", "mask", "decoder_start")


def check_special_ids(tokenizer: Tokenizer, model: ModelFiles) -> CheckResult:
    """Compare each special id in config.json, such as eos_token_id, with the tokenizer's own."""
    if model.config_problem:
        return CheckResult(AuditCheck.SPECIAL_IDS, Status.WARN, model.config_problem)
    failures = []
    warnings = []
    examples = []
    for role in _ROLES:
        key = f"{role}_token_id"
        given = model.config.get(key)
        if given is None:
            continue
        given_ids = given if isinstance(given, list) else [given]
        ids = []
        for token_id in given_ids:
            if not isinstance(token_id, int):
                failures.append(f"In config.json, {key} is not a whole number.")
            elif not tokenizer.vocabulary.has_token(token_id):
                failures.append(f"In config.json, {key} is {token_id}, but no token has that id.")
            else:
                ids.append(token_id)
                examples.append(Example(tokenizer.token(token_id), key))
        disagreement = _disagreement(tokenizer, role, ids)
        if disagreement and role == "eos":  # A model that waits for the wrong last token never stops.
            failures.append(disagreement)
        elif disagreement:
            warnings.append(disagreement)
    if failures or warnings:
        status = Status.FAIL if failures else Status.WARN
        return CheckResult(AuditCheck.SPECIAL_IDS, status, " ".join(failures + warnings), examples)
    if not examples:
        message = "There is no config.json with special ids beside the tokenizer."
        return CheckResult(AuditCheck.SPECIAL_IDS, Status.SKIPPED, message)
    message = "The special ids in config.json agree with the tokenizer."
    return CheckResult(AuditCheck.SPECIAL_IDS, Status.PASS, message, examples)


def _disagreement(tokenizer: Tokenizer, role: str, ids: list[int]) -> str:
    """Say how the ids that config.json has for a role differ from the tokenizer's, or return ""."""
    if not ids:
        return ""
    named = tokenizer.details.config.get(f"{role}_token")
    if isinstance(named, dict):
        named = named.get("content")
    if isinstance(named, str):
        wanted = utf8.to_bytes(named)
        names = tokenizer.vocabulary.names or tokenizer.vocabulary.tokens
        if any(wanted in (names[token], tokenizer.token(token).data) for token in ids):
            return ""
        return f"{_described(tokenizer, role, ids[0])}, but the tokenizer's is “{visible(wanted, 40)}”."
    for token in ids:
        if tokenizer.vocabulary.kinds[token] == TokenKind.ORDINARY:
            return f"{_described(tokenizer, role, token)}, an ordinary token."
    return ""


def _described(tokenizer: Tokenizer, role: str, token: int) -> str:
    return f"In config.json, {role}_token_id is {token}, which is “{label(tokenizer.token(token))}”"


def check_embedding_rows(tokenizer: Tokenizer, model: ModelFiles) -> CheckResult:
    check = AuditCheck.EMBEDDING_ROWS
    stated = model.config.get("vocab_size")
    if model.embedding:
        rows = model.embedding.row_count
        message = f"The embedding has {counted(rows, 'row')}"
    elif isinstance(stated, int):
        rows = max(stated, 0)
        message = f"By config.json, the embedding has {counted(rows, 'row')}"
    else:
        message = "Neither a config.json nor weights beside the tokenizer give the number of rows."
        return CheckResult(check, Status.SKIPPED, message)

    needed = len(tokenizer.vocabulary)
    if rows < needed:
        ids = rows + np.flatnonzero(tokenizer.vocabulary.kinds[rows:] != TokenKind.GAP)
        examples = [Example(tokenizer.token(token), "has no row") for token in ids.tolist()]
        message += f", but the tokenizer needs {needed:,}. Resize the embedding, or the model will crash."
        return CheckResult(check, Status.FAIL, message, examples)
    if isinstance(stated, int) and stated != rows:
        return CheckResult(check, Status.FAIL, f"{message}, but vocab_size in config.json is {stated:,}.")
    if rows > needed:
        return CheckResult(check, Status.PASS, f"{message}: one for each id, and {rows - needed:,} to spare.")
    return CheckResult(check, Status.PASS, f"{message}: one for each id.")
