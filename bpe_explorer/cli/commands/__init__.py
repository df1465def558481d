"""Each module here is one command. It declares its arguments in `add_arguments`, and does its work in `run`.

`cli/command_table.py` lists them.
"""
