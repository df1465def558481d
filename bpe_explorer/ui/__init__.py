"""The window. Widgets draw and forward; all real work runs as jobs on one background thread."""
