"""The windows that ask something. None of them blocks the jobs."""
