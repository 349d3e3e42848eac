"""One library's running racer, which sleeps until it is given a turn."""

import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from cells import Layout
from libraries import TOP, Library

SECONDS_TO_START = 60


class Failure(Exception):
    """Its first argument is what the tables show, and its second is the job's output."""


def mpi_environment() -> dict[str, str]:
    return dict(re.findall(r"^([A-Z]\w*)=(.*)$", (TOP / "cmake/mpi.env").read_text(), flags=re.M))


class Job:
    """It starts at its first turn, and again after it has failed."""

    def __init__(self, library: Library, layout: Layout, wrapper: list[str]):
        crowded = layout.ranks > len(os.sched_getaffinity(0))
        # In C++ hnbc races the others' C.
        racer = library.racers.get(layout.interface) or library.racers["c"]
        self.command = [*library.launcher, *(library.crowded if crowded else library.pinned),
                        "-n", str(layout.ranks), *wrapper, *racer]
        self.environment = os.environ | mpi_environment() | library.environment
        if crowded:
            self.environment["RACE_CROWDED"] = "1"
        if layout.messages:
            self.environment["HNBC_NODES"] = ",".join(map(str, range(layout.ranks)))
        self.ranks = layout.ranks
        self.launcher = None
        self.can_start = True

    def start(self):
        self.directory = tempfile.TemporaryDirectory(prefix="race-")
        directory = Path(self.directory.name)
        (directory / "start_line").write_bytes(bytes(4096))
        self.log = directory / "log"
        self.links, self.processes = [], []
        with socket.socket(socket.AF_UNIX) as door, self.log.open("w") as log:
            door.bind(str(directory / "socket"))
            door.listen(self.ranks)
            door.settimeout(0.1)
            self.launcher = subprocess.Popen(self.command, env=self.environment | {"RACE_DIRECTORY": str(directory)},
                                             stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
            deadline = time.monotonic() + SECONDS_TO_START
            while len(self.links) < self.ranks:
                if self.launcher.poll() is not None or time.monotonic() > deadline:
                    self.can_start = False
                    raise Failure("did not start", self.stop(0))
                with suppress(TimeoutError):
                    self.links.append(door.accept()[0])
                    peer = self.links[-1].getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                    self.processes.append(os.pidfd_open(struct.unpack("3i", peer)[0]))

    def take_turn(self, line: str, patience: float) -> tuple[float, float]:
        """The median seconds for a call, and those of the whole turn."""
        if not self.can_start:
            raise Failure("did not start", "")
        if self.launcher is None:
            self.start()
        try:
            for link in self.links:
                link.settimeout(patience)
                link.sendall(line.encode() + b"\n")
            answers = [link.recv(256).split() for link in self.links]
        except TimeoutError:
            raise Failure("timed out", self.stop(0)) from None
        except ConnectionError:
            answers = [[]]
        if not all(answers):
            output = self.stop(1)
            lacks = re.search("undefined symbol|not supported|unsupported|not implemented|not defined", output, re.I)
            raise Failure("lacks it" if lacks else "crashed", output)
        if any(right != b"1" for _, _, right in answers):
            raise Failure("wrong result", "")
        return float(answers[0][0]), float(answers[0][1])

    def hang_up(self):
        """Tells the ranks to finalize."""
        for link in self.links if self.launcher else []:
            link.close()

    def stop(self, patience: float) -> str:
        """Returns the job's output."""
        if self.launcher is None:
            return ""
        self.hang_up()
        with suppress(subprocess.TimeoutExpired):
            self.launcher.wait(patience)
        # A rank that went on spinning would spoil all later times.
        for process in self.processes:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(process, signal.SIGKILL)
            os.close(process)
        self.launcher.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.launcher.wait(3)
        self.launcher.kill()
        self.launcher.wait()
        self.launcher = None
        output = self.log.read_text(errors="replace")
        self.directory.cleanup()
        return output
