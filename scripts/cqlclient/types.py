"""Column types as the protocol describes them, and cells as text."""

import ipaddress
import struct
import uuid
from dataclasses import dataclass

from .body import Body

SCALARS = (
    "custom ascii bigint blob boolean counter decimal double float int - timestamp uuid text "
    "varint timeuuid inet date time smallint tinyint duration"
).split()
INTEGERS = {"bigint", "counter", "int", "smallint", "tinyint", "varint", "timestamp", "time"}


@dataclass
class Type:
    name: str
    parts: list[Type]

    def __str__(self) -> str:
        return f"{self.name}<{', '.join(map(str, self.parts))}>" if self.parts else self.name


def read_type(body: Body) -> Type:
    match code := body.short():
        case 0x00:
            return Type(body.string(), [])
        case 0x20 | 0x22:
            return Type("list" if code == 0x20 else "set", [read_type(body)])
        case 0x21:
            return Type("map", [read_type(body), read_type(body)])
        case 0x30:
            name = f"{body.string()}.{body.string()}"
            fields = [(body.string(), read_type(body)) for _ in range(body.short())]
            return Type(f"{name}({', '.join(f for f, _ in fields)})", [t for _, t in fields])
        case 0x31:
            return Type("tuple", [read_type(body) for _ in range(body.short())])
    return Type(SCALARS[code], [])


def render(kind: Type, data: bytes | None) -> str:
    if data is None:
        return "null"
    if kind.name in ("text", "ascii"):
        return repr(data.decode())
    if not data:
        return "empty"
    if kind.parts:
        return render_parts(kind, Body(data))
    if kind.name in INTEGERS:
        return str(int.from_bytes(data, "big", signed=True))
    match kind.name:
        case "boolean":
            return str(data != b"\0").lower()
        case "float" | "double":
            return repr(struct.unpack(">f" if kind.name == "float" else ">d", data)[0])
        case "decimal":
            return f"{int.from_bytes(data[4:], 'big', signed=True)}e{-Body(data).integer()}"
        case "date":
            return f"day {int.from_bytes(data, 'big') - 2**31}"
        case "uuid" | "timeuuid":
            return str(uuid.UUID(bytes=data))
        case "inet":
            return str(ipaddress.ip_address(data))
    return "0x" + data.hex()


def render_parts(kind: Type, body: Body) -> str:
    if kind.name in ("list", "set", "map"):
        items = (": ".join(render(p, body.value()) for p in kind.parts) for _ in range(body.integer()))
        return f"[{', '.join(items)}]"
    fields = (render(p, body.value() if body.at < len(body.data) else None) for p in kind.parts)
    return f"({', '.join(fields)})"
