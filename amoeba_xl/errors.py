"""The exceptions that are meant for users."""


class AmoebaError(ValueError):
    """Bad input. The message says where, what was found and what to do."""


class NumberError(AmoebaError):
    """A number out of range, which a spreadsheet shows as #NUM! and not #VALUE!."""


class AmoebaWarning(UserWarning):
    """A note about the data or the run, which the command would print."""
