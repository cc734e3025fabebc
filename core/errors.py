"""Errors that a user can act on."""


class LbsError(Exception):
    """The message gives the cause and the next step."""
