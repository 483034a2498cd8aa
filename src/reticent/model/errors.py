"""The errors that Reticent raises. Each message names the cause and the fix."""


class ReticentError(Exception):
    """The base of every error that Reticent raises on purpose."""


class InvalidInput(ReticentError):
    """An argument or a setting is wrong. Nothing was stored."""


class NotFound(ReticentError):
    """The thing does not exist, or the scope may not read it."""


class Forbidden(ReticentError):
    """The scope or the credential may not do this."""


class Conflict(ReticentError):
    """The call disagrees with what is stored."""


class LimitExceeded(ReticentError):
    """The input is past one of the stated limits."""


class Unavailable(ReticentError):
    """Something that Reticent depends on is down or missing."""
