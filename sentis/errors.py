from engine.errors import UserError


class ModelError(UserError, ValueError):
    """A model cannot be loaded or run as it is."""


class InputError(UserError, ValueError):
    """A tensor or texture does not suit what it was given to."""


class TensorStateError(UserError, RuntimeError):
    """A tensor's values are not where, or not yet when, they were asked for."""
