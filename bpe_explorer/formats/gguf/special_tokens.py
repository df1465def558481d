"""Which of a GGUF file's tokens are found in a text before it is cut.

The file gives each token a type. Converters have often given wrong ones, so llama.cpp corrects the types of
the tokens that it knows by name.
"""

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.gguf.settings import GgufSettings
from bpe_explorer.formats.scored_tokens import ScoredTokens

# These end a model's answer, and are special whatever their type.
_ENDINGS = (
    "<|eot_id|> <|eom_id|> <|eot|> <|im_end|> <|ifm|im_end|> <|end|> <|return|> <|call|> <|calls|> <|flush|> "
    "<|endoftext|> <|end_of_text|> <end_of_turn> <end_of_utterance> </s> <eos> <turn|> <|tool_response> "
    "<EOT> _<EOT> [EOT] [EOS] [e~[ <｜end▁of▁sentence｜>"
)
# These mark the parts of a prompt for filling in code. If the file has none of the keys that give such a
# token's id, one of the tokens with these names is made special.
_NAMES_UNLESS_KEYS = {
    "fim_pre_token_id prefix_token_id": (
        "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>"
    ),
    "fim_suf_token_id suffix_token_id": (
        "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>"
    ),
    "fim_mid_token_id middle_token_id": (
        "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> <|middle|>"
    ),
    "fim_pad_token_id": "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    "fim_rep_token_id": "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    "fim_sep_token_id": "<|file_sep|>",
}
# These lay out gpt-oss's messages, and match even where special tokens are read as text.
_ALWAYS_MATCHING = "<|channel|> <|message|> <|start|> <|constrain|>"
_FOUND_IN_TEXT = (TokenKind.SPECIAL, TokenKind.UNKNOWN, TokenKind.ADDED)


def corrected_kinds(settings: GgufSettings, tokens: ScoredTokens) -> NDArray[np.uint8]:
    """Return each token's kind as llama.cpp has it once the file is loaded."""
    kinds = tokens.kinds.copy()
    lexicon = Lexicon(tokens.names)

    def ids_of(names: str) -> list[int]:
        ids = [lexicon.id_of(name.encode()) for name in names.split()]
        return [token for token in ids if token is not None]

    specials = ids_of(_ENDINGS)
    for keys, names in _NAMES_UNLESS_KEYS.items():
        if not any(settings.has(key) for key in keys.split()):
            specials += ids_of(names)[:1]
    for token in specials:
        if kinds[token] != TokenKind.UNKNOWN:
            kinds[token] = TokenKind.SPECIAL

    kinds[ids_of(_ALWAYS_MATCHING)] = TokenKind.ADDED
    # Where other tokens end an answer, <|end|> only ends one message of it.
    if ids_of("<|call|> <|calls|>") and ids_of("<|return|> <|flush|>"):
        kinds[ids_of("<|end|>")] = TokenKind.ADDED
    # Gemma 4 has </s> as a tag of HTML.
    if ids_of("<|tool_response>"):
        kinds[ids_of("</s>")] = TokenKind.ORDINARY
    return kinds


def notes_on_corrections(tokens: ScoredTokens, kinds: NDArray[np.uint8]) -> list[str]:
    """Name the tokens that are found in a text only because their kinds were corrected."""
    promoted = np.flatnonzero(np.isin(kinds, _FOUND_IN_TEXT) & ~np.isin(tokens.kinds, _FOUND_IN_TEXT))
    if len(promoted) == 0:
        return []
    names = ", ".join(name.decode() for name in tokens.names.take(promoted))
    return [
        f"These are ordinary tokens in the file, but llama.cpp takes them whole, as is done here: {names}."
    ]


def added_tokens(settings: GgufSettings, tokens: ScoredTokens) -> list[AddedToken]:
    """Return the tokens that are found in a text. llama.cpp has some swallow the whitespace beside them."""
    model_name = settings.text("general.name").lower()
    is_phi3 = "phi-3" in model_name or "phi3" in model_name
    mask = _mask_that_strips(settings, model_name)
    added = []
    for token_id in tokens.ids_of(*_FOUND_IN_TEXT):
        content = tokens.names[token_id].decode()
        if not content:
            continue
        special = bool(tokens.kinds[token_id] != TokenKind.ADDED)
        rstrip = is_phi3 and content not in ("<unk>", "<s>", "<|endoftext|>")
        added.append(AddedToken(token_id, content, special, lstrip=content == mask, rstrip=rstrip))
    return added


def _mask_that_strips(settings: GgufSettings, model_name: str) -> str | None:
    """Return the mask token, if this is one of the models in which it swallows the whitespace before it."""
    if settings.pre_tokenizer in ("jina-v2-de", "jina-v2-es", "jina-v2-code"):
        return "<mask>"
    if settings.text("general.architecture") in ("nomic-bert-moe", "jina-bert-v3"):
        return "<mask>"
    if "modern-bert" in model_name:
        return "[MASK]"
    return None
