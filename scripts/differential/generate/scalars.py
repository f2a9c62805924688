"""The values of each scalar type, with their literal spellings, their bytes and their JSON.

Each list is in Cassandra's order for the type, and no two of its values compare equal: where 1.0 and 1.00 are the same
key, which spelling survives is not defined.
"""

import ipaddress
import json
import struct
import uuid
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple


class Scalar(NamedTuple):
    literals: tuple[str, ...]
    data: bytes
    json: str


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def signed(number: int, width: int | None = None) -> bytes:
    width = width or (number if number >= 0 else ~number).bit_length() // 8 + 1
    return number.to_bytes(width, "big", signed=True)


def integers(width: int | None, limit: int) -> list[Scalar]:
    return [Scalar((str(n),), signed(n, width), str(n)) for n in (-limit, -7, -1, 0, 1, 2, 3, 10, 42, limit - 1)]


def floats(layout: str, huge: str) -> list[Scalar]:
    spellings = ["-Infinity", "-2.5", "-0.0", "0.0 0", "1e-4 0.0001", "0.1", "1.0 1", "3.75 375E-2", "1e7", huge, "NaN"]
    literals = [tuple(spelling.split()) for spelling in spellings]
    return [Scalar(each, struct.pack(layout, float(each[0])), f'"{each[0]}"') for each in literals]


def decimal(text: str) -> Scalar:
    sign, digits, exponent = Decimal(text).as_tuple()
    unscaled = int("".join(map(str, digits))) * (-1 if sign else 1)
    # Cassandra reads a JSON number through a double, which drops digits, or gives a key a second spelling.
    document = f'"{text}"' if len(digits) > 15 or text not in (str(float(text)), str(unscaled)) else text
    return Scalar((text,), signed(-int(exponent), 4) + signed(unscaled), document)


def string(text: str) -> Scalar:
    return Scalar((quote(text), quote(text), f"$${text}$$"), text.encode(), json.dumps(text, ensure_ascii=False))


def blob(digits: str) -> Scalar:
    return Scalar((f"0x{digits}", f"0X{digits.upper()}"), bytes.fromhex(digits), f'"0x{digits}"')


def identifier(text: str) -> Scalar:
    return Scalar((text, text.upper()), uuid.UUID(text).bytes, f'"{text}"')


def quoted(data: bytes, *spellings: str, number: int | None = None) -> Scalar:
    """A value that is written as a string, and perhaps as an integer too."""
    return Scalar((*map(quote, spellings), *([] if number is None else [str(number)])), data, f'"{spellings[0]}"')


def timestamp(iso: str, *others: str) -> Scalar:
    millis = round(datetime.fromisoformat(iso).timestamp() * 1000)
    return quoted(signed(millis, 8), iso, *others, number=millis)


def day(iso: str) -> Scalar:
    number = (date.fromisoformat(iso) - date(1970, 1, 1)).days + 2**31
    return quoted(number.to_bytes(4, "big"), iso, iso, str(number), number=number)


def time_of_day(nanos: int, *spellings: str) -> Scalar:
    return quoted(signed(nanos, 8), *spellings, number=nanos)


def inet(*spellings: str) -> Scalar:
    return quoted(ipaddress.ip_address(spellings[0]).packed, *spellings)


def duration(months: int, days: int, nanos: int, *spellings: str) -> Scalar:
    return Scalar(spellings, b"".join(map(vint, (months, days, nanos))), f'"{spellings[0]}"')


def vint(number: int) -> bytes:
    """Zigzag, then as many leading one bits as there are further bytes. For numbers of up to 55 bits."""
    zigzag = number * 2 if number >= 0 else ~number * 2 + 1
    extra = max(zigzag.bit_length() - 1, 0) // 7
    return (zigzag | (0xFF00 >> extra & 0xFF) << 8 * extra).to_bytes(extra + 1, "big")


TIMEUUIDS = [
    identifier("ffffffff-0000-1000-8000-000000000001"),
    identifier("50554d6e-29bb-11e5-b345-feff819cdc9f"),
    identifier("00000001-29bc-11e5-8000-00000000000a"),
    identifier("a1b2c3d4-7e00-11ee-9f00-0242ac120002"),
    identifier("0f000000-0001-11ef-a000-7f7f7f7f7f7f"),
]

SCALARS: dict[str, list[Scalar]] = {
    "tinyint": integers(1, 2**7),
    "smallint": integers(2, 2**15),
    "int": integers(4, 2**31),
    "bigint": integers(8, 2**63),
    "varint": integers(None, 2**80),
    "float": floats(">f", "3.0e38"),
    "double": floats(">d", "1.5e308"),
    "decimal": [
        decimal(text) for text in "-12.50 -1 0 1E-8 0.001 1.0 2.5 100 12345678901234567890.123 1.0E+25".split()
    ],
    "boolean": [Scalar(("false", "FALSE"), b"\0", "false"), Scalar(("true", "True"), b"\1", "true")],
    "ascii": [string(text) for text in ("", "1", "A", "a", "a b", "ab", "it's", "z")],
    "text": [string(text) for text in ("", '"q"\\', "B", "a", "aa", "b", "o'k", "é", "日本", "😀")],
    "blob": [blob(digits) for digits in ("", "00", "0000", "00000001", "00ff", "7f", "80", "cafe", "ff", "ff00")],
    "timeuuid": TIMEUUIDS,
    "uuid": [
        *TIMEUUIDS[:3],
        identifier("00000000-0000-4000-8000-000000000000"),
        identifier("7f3e1c52-9b1d-4c6a-a0de-5b2f8e4d7c10"),
        identifier("f47ac10b-58cc-4372-b567-0e02b2c3d479"),
    ],
    "timestamp": [
        timestamp("1969-07-20T20:17:40Z", "1969-07-20 20:17:40+0000"),
        timestamp("1970-01-01T00:00:00Z", "1970-01-01", "1970-01-01 01:00+01:00"),
        timestamp("2011-02-03T04:05:00Z", "2011-02-03 04:05", "2011-02-02T20:05-0800", "2011-02-03 04:05 UTC"),
        timestamp("2024-01-31T23:59:59.999Z", "2024-01-31 23:59:59.999", "2024-02-01 05:29:59.999+0530"),
        timestamp("2024-02-29T00:00:00Z", "2024-02-29Z", "2024-02-29T00:00:00.000+00"),
        timestamp("2024-02-29T00:40:00.120Z", "2024-02-29 00:40:00.120 GMT"),
    ],
    "date": [day(iso) for iso in ("0001-01-01", "1969-12-31", "1970-01-01", "2000-02-29", "2024-01-31", "9999-12-31")],
    "time": [
        time_of_day(0, "00:00:00", "00:00:00.000"),
        time_of_day(1, "00:00:00.000000001"),
        time_of_day(29_574_123_000_000, "08:12:54.123", "08:12:54.123000"),
        time_of_day(43_200_000_000_000, "12:00:00"),
        time_of_day(86_399_999_999_999, "23:59:59.999999999"),
    ],
    "inet": [
        inet("::1", "0:0:0:0:0:0:0:1"),
        inet("10.0.0.1"),
        inet("2001:db8::ff00:42:8329", "2001:0DB8:0:0:0:FF00:0042:8329"),
        inet("127.0.0.1"),
        inet("192.0.2.255"),
    ],
    "duration": [
        duration(0, -2, 0, "-2d", "-P2D"),
        duration(0, 0, 0, "0s"),
        duration(0, 0, 1_002_003, "1ms2us3ns"),
        duration(0, 0, 5_400_000_000_000, "1h30m", "90m", "PT1H30M"),
        duration(0, 14, 0, "2w", "14D", "P2W"),
        duration(14, 3, 4_000_000_000, "1y2mo3d4s", "P1Y2M3DT4S", "P0001-02-03T00:00:04"),
    ],
}
STRINGS = ("ascii", "text")
INTEGERS = ("tinyint", "smallint", "int", "bigint", "varint")
NUMBERS = (*INTEGERS, "float", "double", "decimal")
