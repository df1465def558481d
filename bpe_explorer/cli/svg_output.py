"""This file writes the figure that a command's `--svg` asks for.

Import it only when there is one to draw: with the figures, it adds about 40 ms to a command.
"""

from pathlib import Path

from bpe_explorer.cli.common_arguments import STANDARD_OUTPUT
from bpe_explorer.cli.progress import say
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.figures.canvas import Look
from bpe_explorer.figures.figure import Figure
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.project.project import Project

_OTHER_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf")


def write_svg(figure: Figure, path: Path, project: Project) -> None:
    """Write the figure to this file or to standard output, but never over one of the project's files."""
    if path.suffix.lower() in _OTHER_PICTURE_SUFFIXES:
        raise UserError(f"--svg writes SVG, so name the file {path.stem}.svg. The window can save a PNG.")
    svg = figure.picture(Look()).svg
    if path == STANDARD_OUTPUT:
        print(svg, end="")
    else:
        files_to_keep = project.inputs
        if project.origin:
            files_to_keep += (project.origin,)
        check_target(path, files_to_keep)
        with atomic_write(path) as stream:
            stream.write(svg.encode())
    if figure.warning:
        say(figure.warning)
