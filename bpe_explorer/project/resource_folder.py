"""Where the files that come with the program are: its samples, lessons, icons and style sheet."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# The folder is inside the package in a wheel, and beside it in a checkout.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
