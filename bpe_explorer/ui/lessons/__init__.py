"""The guided tours, in the real window."""
