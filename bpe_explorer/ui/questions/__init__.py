"""The panels under the editor: why a word splits, and the questions that follow."""
