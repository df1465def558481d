"""The figures that the window can give."""

from enum import Enum


class FigureKind(Enum):
    """Each with its entry in the menu."""

    TEXT = "Coloured &Text"
    DIAGRAM = "Merge &Diagram"
    STEPPING_PAGE = "Stepping &Web Page"
    TREE = "&Family Tree"
    COMPARISON = "C&omparison"
    CHART = "&Chart"
    FREQUENCY = "Fre&quency Curve"
    MEASURES = "&Measures Chart"
    SIZES = "Si&ze Chart"

    @property
    def noun(self) -> str:
        return self.value.replace("&", "")
