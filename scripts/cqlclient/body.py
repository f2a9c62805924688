"""The protocol's primitive encodings."""

from typing import Final, Literal

UNSET: Final = "unset"
Bound = bytes | Literal["unset"] | None
"""A value for a bind marker; `None` is null."""


def pack_value(value: Bound) -> bytes:
    if isinstance(value, bytes):
        return len(value).to_bytes(4, "big") + value
    return (-1 if value is None else -2).to_bytes(4, "big", signed=True)


class Body:
    """A cursor over a protocol message."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self.data):
            raise ValueError("message ends early")
        return self.data[self.at - count : self.at]

    def short(self) -> int:
        return int.from_bytes(self.take(2), "big")

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "big", signed=True)

    def string(self) -> str:
        return self.take(self.short()).decode()

    def value(self) -> bytes | None:
        length = self.integer()
        return None if length < 0 else self.take(length)
