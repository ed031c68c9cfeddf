"""The lock that lets threads share an object with scratch memory."""

from _thread import RLock


class Lock(RLock):  # type: ignore[misc]
    """A lock that can be pickled and copied, to a new one that nobody holds.

    Use it by `with`. Its entry and exit are C, so Ctrl-C cannot come between them and the block.
    """

    def __reduce__(self) -> tuple[type["Lock"], tuple[()]]:
        return Lock, ()
