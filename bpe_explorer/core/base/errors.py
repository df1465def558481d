"""The one kind of error that is shown to people."""


class UserError(Exception):
    """A problem that the user can put right, such as a damaged file or an invalid pattern.

    The message is one line that names the cause. A command prints it, and the window shows it in a banner.
    """
