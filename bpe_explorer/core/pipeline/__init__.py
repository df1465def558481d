"""What happens to a text before the model sees it, and to tokens on their way back to text.

Start with `pieces.py`, which has the value that passes from stage to stage, and then read `pipeline.py`.
"""
