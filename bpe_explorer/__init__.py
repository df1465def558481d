"""BPE Explorer. The names in `__all__` are the public API; every submodule is internal."""

from importlib import import_module

from bpe_explorer.core.base.errors import UserError

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Boundary",
    "Check",
    "Diff",
    "Explanation",
    "Lengths",
    "Merge",
    "PlacedToken",
    "Split",
    "Step",
    "Token",
    "Tokenizer",
    "UserError",
    "__version__",
    "load",
    "train",
]


def __getattr__(name: str) -> object:
    """Return a public name from `bpe_explorer.api`. Type checkers read __init__.pyi instead."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # This is imported at first use, so that `--version` and `--help` do not wait for numpy. With an import
    # statement, import-linter would count every module that reads `__version__` as a user of the library.
    return getattr(import_module("bpe_explorer.api"), name)


def __dir__() -> list[str]:
    return __all__
