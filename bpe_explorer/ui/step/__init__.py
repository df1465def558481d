"""The Step panel, which shows one merge in three columns: count the pairs, pick one, and replace it.

Start with `panel.py`. The facts and the sentences come from `analysis/step/`.
"""
