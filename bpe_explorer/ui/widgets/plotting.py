"""The charts import pyqtgraph from here, because it must be told which Qt to use before it is imported."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
import pyqtgraph as pg

__all__ = ["pg"]
