"""The one exception that means the user's input is at fault."""


class InputError(ValueError):
    """Bad input. The message names the place and the cause; the command line exits with status 2."""
