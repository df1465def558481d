"""Parts that know nothing of the work that is open."""
