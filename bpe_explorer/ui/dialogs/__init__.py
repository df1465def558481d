"""The dialogs, which are small windows that ask the user something. Jobs go on running while one is open."""
