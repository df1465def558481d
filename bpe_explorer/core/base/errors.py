"""The one kind of error that is shown to people."""


class UserError(Exception):
    """A problem that the user can put right, such as a damaged file or an invalid pattern.

    The message is one line that names the cause. A command prints it, and the window shows it in a banner.
    """

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it without its `__init__`, which in a subclass may take other arguments than the message."""
        return type(self).__new__, (type(self), *self.args), self.__dict__
