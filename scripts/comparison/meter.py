"""What a process has used, from Linux's accounts."""

import time
from pathlib import Path

QUIET_SECONDS = 0.5
QUIET_SHARE_OF_CORE = 0.1  # An idle Cassandra uses a few percent.
QUIET_LIMIT_SECONDS = 600
POLL_SECONDS = 0.1


class Meter:
    def __init__(self, pid: int) -> None:
        self._proc = Path(f"/proc/{pid}")
        # The id that clock_getcpuclockid(3) returns. It counts nanoseconds, where /proc counts 10 ms ticks.
        self._clock = (~pid << 3) | 2

    def cpu_seconds(self) -> float:
        """User and system time of all threads, living or ended."""
        return time.clock_gettime(self._clock)

    def resident_bytes(self) -> int:
        return self._field("status", "VmRSS") * 1024

    def peak_resident_bytes(self) -> int:
        return self._field("status", "VmHWM") * 1024

    def bytes_read(self) -> int:
        """From the disk, not from the page cache."""
        return self._field("io", "read_bytes")

    def wait_until_quiet(self) -> None:
        """Waits for background work to end, which is when the process has all but idled for a while."""
        deadline = time.monotonic() + QUIET_LIMIT_SECONDS
        since, cpu = time.monotonic(), self.cpu_seconds()
        while time.monotonic() - since < QUIET_SECONDS:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the server is still busy after {QUIET_LIMIT_SECONDS} seconds")
            time.sleep(POLL_SECONDS)
            if self.cpu_seconds() - cpu > QUIET_SECONDS * QUIET_SHARE_OF_CORE or self._waits_for_disk():
                since, cpu = time.monotonic(), self.cpu_seconds()

    def _waits_for_disk(self) -> bool:
        """A flush that is syncing its file uses no CPU, but is not over."""
        for thread in self._proc.glob("task/*"):
            try:
                if (thread / "stat").read_text().rpartition(") ")[2].startswith("D"):
                    return True
            except OSError:
                continue  # The thread has ended.
        return False

    def _field(self, file: str, name: str) -> int:
        fields = dict(line.split(":", 1) for line in (self._proc / file).read_text().splitlines())
        return int(fields[name].split()[0])
