"""The parts of the `compare` command: the rows and the files that its arguments name, and its questions."""
