"""The error that every command answers with exit code 2."""


class BadUsage(ValueError):
    """The run can't start as it was asked for."""
