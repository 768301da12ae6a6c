"""The exceptions that say whose fault something is."""


class InputError(ValueError):
    """Bad input. The message names the place and the cause; the command line exits with status 2."""


class InvalidOutput(ValueError):
    """A learner returned something that is no classifier."""
