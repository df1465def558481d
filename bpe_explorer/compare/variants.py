"""Each kind of row, with the name that it has in the window and in the command."""

from bpe_explorer.compare.dropout import DropoutRow
from bpe_explorer.compare.dynamic import DynamicRow
from bpe_explorer.compare.next_byte import NextByteModel
from bpe_explorer.compare.patches import EntropyPatches, FixedPatches, SpacePatches
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted


def tokenizer_row(title: str, tokenizer: Tokenizer, step: int) -> TokenizerRow:
    return TokenizerRow(_at(title, tokenizer, step), tokenizer, step)


def dropout_row(title: str, tokenizer: Tokenizer, step: int, chance: float, seed: int) -> Row:
    return DropoutRow(
        f"{_at(title, tokenizer, step)}, dropout {chance:g}, seed {seed}", tokenizer, step, chance, seed
    )


def dynamic_row(title: str, tokenizer: Tokenizer, step: int, merges: int) -> Row:
    return DynamicRow(
        f"{_at(title, tokenizer, step)} + {counted(merges, 'dynamic merge')}", tokenizer, step, merges
    )


def fixed_patches(size: int) -> Row:
    return FixedPatches(f"Patches of {counted(size, 'byte')}", size)


def space_patches() -> Row:
    return SpacePatches("Patches at spaces")


def entropy_patches(model: NextByteModel, threshold: float) -> Row:
    return EntropyPatches(
        f"Patches by entropy over {threshold:g} bits, order {model.order}", model, threshold
    )


def _at(title: str, tokenizer: Tokenizer, step: int) -> str:
    return title if step == tokenizer.last_step else f"{title} at step {step:,}"
