"""A project's corpus: the samples, attaching one, finding its files again, and reading its lines."""
