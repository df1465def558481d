"""The tabs under the editor. Each answers one question about the text, the word at the cursor, or a token.

The answers are worked out in `analysis/`. The files here ask for them and draw them.
"""
