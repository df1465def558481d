"""The models: each is one way to turn a piece of text into tokens. `model.py` has what they all answer."""
