"""This package is the middle of the window: the text that the user types, coloured by token.

text_panel.py lays it out, with the editor (token_editor.py), the view of ids (ids_view.py), and the
copying and pasting of tokens (token_clipboard.py). The editor is a `TokenView` (token_view.py), as is the
Corpus tab's page. findings.py is the strip under it, which pasted_ids.py and finding_lists.py fill.

The lines break between tokens, and leave room for the `</w>` labels that end_labels.py draws:

    paragraph_plan.py     reads from the tokens where a line may break, and where the words end
    paragraph_layout.py   lays one paragraph out by its plan
    typesetter.py         does that for the paragraphs in view, whenever they change

Qt draws the editor's text, and the colours are painted under it, in three stages:

    screen_cells.py   finds where each character in view is on screen
    slots.py          divides each character's box among its symbols
    token_layer.py    joins those into a box for each token at the current step, and paints them

blank_marks.py draws a mark on spaces and the like. cut_offs.py marks where a model's context is full.
"""
