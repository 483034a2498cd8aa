"""The errors that Reticent raises. Each message names the cause and the fix."""


class ReticentError(Exception):
    """The base of every error that Reticent raises on purpose."""

    # Set by validation, so that an interface can give the field its own name: ("kinds", 0) and "must be ...".
    field_path: tuple[str | int, ...] = ()
    field_problem: str = ""


class InvalidInput(ReticentError):
    """An argument or a setting is wrong. Nothing was stored."""


class NotFound(ReticentError):
    """The thing does not exist, or the scope may not read it."""


class Forbidden(ReticentError):
    """The scope or the credential may not do this."""


class Conflict(ReticentError):
    """The call disagrees with what is stored."""


class LimitExceeded(ReticentError):
    """The input is past one of the stated limits. For a rate limit, `retry_after` is the seconds to wait."""

    retry_after: int | None = None


class Unavailable(ReticentError):
    """Something that Reticent depends on is down or missing."""


# Cases that Reticent itself tells apart. Callers know them by the error above that each is a kind of.


class Unauthenticated(Forbidden):
    """There is no credential, or a bad one."""


class MemoryOff(Forbidden):
    """The scope's agent has its memory off."""


class DatabaseDown(Unavailable):
    """The database did not answer."""


class Refused(Unavailable):
    """An outside service is up, and will not take this request."""


def public_name(error: BaseException) -> str:
    kinds = (kind for kind in type(error).__mro__ if ReticentError in kind.__bases__)
    return next(kinds, type(error)).__name__
