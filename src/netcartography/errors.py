"""What the package raises and warns about."""


class InputError(ValueError):
    """Input that the user must mend. The message names the file, the place, the cause and the mend."""


class WorkerError(RuntimeError):
    """A worker, a rank or a scheduler failed, through no fault of the input."""


class ConvergenceWarning(UserWarning):
    """A solver ran out of iterations before it reached its tolerance."""
