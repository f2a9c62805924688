"""The syntax of a replayable script: statements, and directives in comments."""

import re
from collections.abc import Iterator, Sequence

from .body import UNSET, Bound

TOKEN = re.compile(r"""--[^\n]*|//[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|\$\$.*?\$\$|.""", re.S)


def steps(script: str) -> Iterator[str]:
    """The statements and directives of a script, without comments."""
    pending = ""
    for token in TOKEN.findall(script):
        if re.fullmatch(r"-- ((page|sleep) [\d.]+\s*|(instead|bind) .*|as \w+)", token):
            yield token.strip()
        elif not token.startswith(("--", "//", "/*")):
            pending += token
        in_batch = (
            token == ";"
            and re.match(r"\s*begin\b", pending, re.I)
            and not re.search(r"apply\s+batch\s*;$", pending, re.I)
        )
        if token == ";" and not in_batch:
            yield pending.strip()
            pending = ""


def bind_directive(values: Sequence[Bound]) -> str:
    return " ".join(
        ["-- bind", *(f"0x{value.hex()}" if isinstance(value, bytes) else value or "null" for value in values)]
    )


def parse_bind(directive: str) -> list[Bound]:
    words: dict[str, Bound] = {"null": None, "unset": UNSET}
    return [words[word] if word in words else bytes.fromhex(word.removeprefix("0x")) for word in directive.split()[2:]]
