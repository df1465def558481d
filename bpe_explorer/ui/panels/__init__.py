"""The docks around the editor."""
