"""Runs the programs that scripts/applications has installed."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

INSTALLED = Path(os.environ["APPLICATIONS"])
JAVA_HOME = INSTALLED / "lib" / "jvm"
LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def fetch(url, body=None, **headers):
    """Gives the JSON of the answer, if it has any."""
    with build_opener(ProxyHandler({})).open(Request(url, body and body.encode(), headers), timeout=60) as answer:
        return json.loads(answer.read() or "null")


def eventually(attempt, what):
    """Gives the first result that is true. A server may not be listening yet."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except URLError:
            pass
        time.sleep(0.5)
    raise AssertionError(f"waited in vain for {what}")


@contextmanager
def running(line, log, **options):
    with log.open("w") as output, subprocess.Popen(line, stdout=output, stderr=output, **options) as process:
        try:
            yield
        except BaseException:
            print(log.read_text()[-5000:])
            raise
        finally:
            process.kill()
