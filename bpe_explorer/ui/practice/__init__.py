"""Where students test themselves: Quiz me, in the Step panel, and the dialog of Check My Merges."""
