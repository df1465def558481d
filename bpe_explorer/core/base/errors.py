"""The one kind of error that is shown to people."""


class UserError(Exception):
    """Something the user can put right. The message is one line that names the cause."""
