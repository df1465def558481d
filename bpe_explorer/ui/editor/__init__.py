"""The text that the user types, coloured by token."""
