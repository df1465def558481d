"""The main window, which puts the panels, the docks and the menus together. Start with `panels.py`."""
