"""The base of the errors that the Python API raises, and the one that every command answers with exit code 2."""


class WiccapError(Exception):
    """What was asked for can't be done. The message names the cause and the fix."""


class BadUsage(WiccapError, ValueError):
    """An argument or a setting is wrong, so the work can't start as it was asked for."""
