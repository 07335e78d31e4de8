"""What the package raises and warns about."""


class InputError(ValueError):
    """Input that the user must mend. The message names the file, the place, the cause and the mend."""


class ConvergenceWarning(UserWarning):
    """A solver ran out of iterations before it reached its tolerance."""
