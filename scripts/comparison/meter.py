"""What some processes have used together, from Linux's accounts."""

import time
from pathlib import Path

QUIET_SECONDS = 0.5
QUIET_SHARE_OF_CORE = 0.1  # An idle Cassandra uses a few percent.
QUIET_LIMIT_SECONDS = 600
POLL_SECONDS = 0.1


class Meter:
    def __init__(self, *pids: int) -> None:
        self._procs = [Path(f"/proc/{pid}") for pid in pids]
        # The id that clock_getcpuclockid(3) returns. It counts nanoseconds, where /proc counts 10 ms ticks.
        self._clocks = [(~pid << 3) | 2 for pid in pids]

    def cpu_seconds(self) -> float:
        """User and system time of all threads, living or ended."""
        return sum(self._cpu_of_each())

    def resident_bytes(self) -> int:
        return self._field("status", "VmRSS") * 1024

    def peak_resident_bytes(self) -> int:
        return self._field("status", "VmHWM") * 1024

    def bytes_read(self) -> int:
        """From the disk, not from the page cache."""
        return self._field("io", "read_bytes")

    def wait_until_quiet(self) -> None:
        """Waits for background work to end, which is when all the processes have all but idled at once."""
        deadline = time.monotonic() + QUIET_LIMIT_SECONDS
        since, cpu = time.monotonic(), self._cpu_of_each()
        while time.monotonic() - since < QUIET_SECONDS:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the server is still busy after {QUIET_LIMIT_SECONDS} seconds")
            time.sleep(POLL_SECONDS)
            busiest = max(now - before for now, before in zip(self._cpu_of_each(), cpu, strict=True))
            if busiest > QUIET_SECONDS * QUIET_SHARE_OF_CORE or self._waits_for_disk():
                since, cpu = time.monotonic(), self._cpu_of_each()

    def _cpu_of_each(self) -> list[float]:
        return [time.clock_gettime(clock) for clock in self._clocks]

    def _waits_for_disk(self) -> bool:
        """A flush that is syncing its file uses no CPU, but is not over."""
        for thread in (thread for proc in self._procs for thread in proc.glob("task/*")):
            try:
                if (thread / "stat").read_text().rpartition(") ")[2].startswith("D"):
                    return True
            except OSError:
                continue  # The thread has ended.
        return False

    def _field(self, file: str, name: str) -> int:
        files = (dict(line.split(":", 1) for line in (proc / file).read_text().splitlines()) for proc in self._procs)
        return sum(int(fields[name].split()[0]) for fields in files)
