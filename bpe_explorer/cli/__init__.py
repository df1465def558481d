"""The command line. Its commands run the same jobs as the window does, and never import Qt.

`command_table.py` lists the commands, and says how to add one. Each has a module in `commands/`.
"""
