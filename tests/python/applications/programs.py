"""Runs the programs that scripts/applications has installed."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

from nodes import wait_for

INSTALLED = Path(os.environ["APPLICATIONS"])
JAVA_HOME = INSTALLED / "lib" / "jvm"
LOOPBACK = "127.0.0.1"

# These programs are slow to start, and do not listen until they have.
eventually = partial(wait_for, seconds=120, despite=[URLError])


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def fetch(url, body=None, **headers):
    """Gives the JSON of the answer, if it has any."""
    with build_opener(ProxyHandler({})).open(Request(url, body and body.encode(), headers), timeout=60) as answer:
        return json.loads(answer.read() or "null")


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
