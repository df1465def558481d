"""What tiktoken knows of OpenAI's published encodings, and their files of ranks do not say."""

from dataclasses import dataclass

from bpe_explorer.core.tokenizer import NO_TEMPLATE, Template
from bpe_explorer.formats.companion import fingerprint


@dataclass(frozen=True)
class RankSettings:
    """What a tokenizer needs besides a file of ranks."""

    name: str  # empty unless it is a published encoding
    pattern: str
    specials: dict[str, int]  # the id of each token that is not in the ranks
    not_special: tuple[str, ...] = ()  # those of them that always match, which tiktoken cannot express
    template: Template = NO_TEMPLATE


# Each is listed under the SHA-256 that tiktoken expects of its file.
PUBLISHED = {
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": RankSettings(
        name="r50k_base", pattern="gpt2", specials={"<|endoftext|>": 50256}
    ),
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": RankSettings(
        name="p50k_base", pattern="gpt2", specials={"<|endoftext|>": 50256}
    ),
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": RankSettings(
        name="cl100k_base",
        pattern="gpt4",
        specials={
            "<|endoftext|>": 100257,
            "<|fim_prefix|>": 100258,
            "<|fim_middle|>": 100259,
            "<|fim_suffix|>": 100260,
            "<|endofprompt|>": 100276,
        },
    ),
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": RankSettings(
        name="o200k_base", pattern="gpt4o", specials={"<|endoftext|>": 199999, "<|endofprompt|>": 200018}
    ),
}


def published_settings(ranks: bytes) -> RankSettings | None:
    """Return the settings for this file of ranks, or None if it is not one of OpenAI's."""
    return PUBLISHED.get(fingerprint(ranks)) or PUBLISHED.get(fingerprint(_tidied(ranks)))


def _tidied(ranks: bytes) -> bytes:
    """Remove the blank lines, tabs and extra spaces that an editor may have left."""
    fields = ranks.split()
    tokens_and_ranks = zip(fields[0::2], fields[1::2], strict=True)
    return b"\n".join(map(b" ".join, tokens_and_ranks))
