"""This file loads the Jinja templates of the HTML pages that the program writes, such as a worksheet."""

from typing import TYPE_CHECKING

from bpe_explorer.project.resource_folder import RESOURCES

if TYPE_CHECKING:
    import jinja2


def templates_in_resources(folder: str) -> "jinja2.Environment":
    """Return the templates in this folder of `resources/`. They escape every value that they are given."""
    import jinja2  # At the top of the file, this would stall the window when the Vocabulary tab first opens.

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / folder),
        autoescape=True,  # A token such as <script> must stay text.
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
