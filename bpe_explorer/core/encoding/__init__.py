"""The ways to run a model over a text: for its ids, for their offsets, or for a whole trace."""
