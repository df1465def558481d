"""The algorithms, slow and obvious. The tests hold the fast code equal to these."""
