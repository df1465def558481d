"""The tokenizer files of other libraries: recognising them, reading them and writing them.

Start at `table.py`, which lists the formats that can be opened, and `export_table.py`, which lists those that
can be written. Each format has a file or a folder of its own, named after it.

A file is opened in three steps. `detection.py` tells its format, `gathering.py` reads it and the files that
belong with it, and `reading.py` has the format's reader turn those bytes into a `Tokenizer`.

The message of a `UserError` that is raised here is only a cause, such as "it is empty". The caller puts
"Cannot open tokenizer.json: " or the like before it.
"""
