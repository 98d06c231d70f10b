"""The error for anything that the user can put right."""


class InputError(ValueError):
    """Something is wrong with the user's data or parameters.

    The message says what, where, and what to do. `field` names the parameter or input at fault, so that
    the window can show the message beside it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
