"""Runs other people's programs with the drop-in and without, in turn. scripts/programs calls this."""

import argparse
import glob
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent


def hpcc_input(ranks: int) -> dict[str, str]:
    """Debian's example, on a row of ranks."""
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    text = re.sub(r"^\d+(\s+Ps)$", r"1\1", text, flags=re.M)
    return {"hpccinf.txt": re.sub(r"^\d+(\s+Qs)$", rf"{ranks}\1", text, flags=re.M)}


@dataclass(frozen=True)
class Program:
    command: list[str]
    must_serve: list[str]
    result: str = r"^result (.*)$"
    seconds: str | None = r"^seconds (.*)$"  # the last match; without one, the whole run is timed
    files: Callable[[int], dict[str, str]] = field(default=lambda ranks: {})


PROGRAMS = {
    "petsc": Program(
        [sys.executable, f"{HERE}/petsc_cg.py", *"-ksp_type pipecg -pc_type jacobi -sf_type neighbor".split()],
        ["allreduce", "neighbor_alltoallv"],
    ),
    "mpi4py": Program([sys.executable, f"{HERE}/mpi4py_mix.py"], ["bcast", "allreduce", "alltoall"]),
    "lammps": Program(
        ["lmp", "-log", "none", "-in", f"{HERE}/argon.lmp"], ["allreduce", "bcast"], seconds=r"^Loop time of (\S+)"
    ),
    "hpcc": Program(
        ["hpcc"],
        ["allreduce", "alltoall"],
        result=r"^((?:Success|HPL_RnormI|PTRANS_residual|MPIFFT_maxErr|MPIRandomAccess\w*_Errors)=.*)$",
        seconds=None,
        files=hpcc_input,
    ),
    "start_up": Program([sys.executable, f"{HERE}/start_up.py"], ["bcast"]),
}


def run(program: Program, ranks: int, prefix: list[str]) -> tuple[float, str]:
    """Gives its time, and all that it printed or wrote."""
    # Without this Debian's petsc4py is found only if PETSc's headers are installed.
    petsc = {"PETSC_DIR": max(glob.glob("/usr/lib/petscdir/petsc*/*-real"), default="")}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in program.files(ranks).items():
            Path(folder, name).write_text(text)
        start = time.perf_counter()
        job = subprocess.run(
            ["timeout", "300", "mpiexec.openmpi", "-n", str(ranks), *prefix, *program.command],
            cwd=folder,
            env=petsc | os.environ | {"OMP_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        output = job.stdout + job.stderr + "".join(path.read_text() for path in Path(folder).glob("*.txt"))
    if job.returncode != 0:
        sys.exit(f"{output}\n{' '.join(job.args)} failed")
    return float(re.findall(program.seconds, output, re.M)[-1]) if program.seconds else seconds, output


def compare(name: str, ranks: int, rounds: int, hnbc: Path) -> None:
    program = PROGRAMS[name]
    preload = [str(hnbc), "run", "--"]
    _, report = run(program, ranks, ["env", "HNBC_REPORT=1", *preload])
    for collective in program.must_serve:
        if not re.search(rf"^ +{collective} +[a-z]", report, re.M):
            sys.exit(f"{report}\nhnbc served no {collective} for {name}")
    expected = re.findall(program.result, report, re.M)

    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(2 * rounds):
        served = turn % 4 in (1, 2)
        seconds, output = run(program, ranks, preload if served else [])
        result = re.findall(program.result, output, re.M)
        if not result or result != expected:
            sys.exit(f"{name} gave {result} {'with' if served else 'without'} hnbc, but {expected} with its report")
        times[served].append(seconds)
    ratio = statistics.median(plain / served for plain, served in zip(times[False], times[True]))
    count = re.findall(r"^hnbc: served (\d+)", report, re.M)[0]
    plain, served = statistics.median(times[False]), statistics.median(times[True])
    print(f"{name:<10}{count:>10}{plain:>12.3f}{served:>12.3f}{ratio:>8.2f}  the same", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hnbc", type=Path, required=True)
    parser.add_argument("--ranks", type=int, required=True)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("programs", nargs="*", choices=[*PROGRAMS, []], metavar="program")
    options = parser.parse_args()
    print(f"{'program':<10}{'served':>10}{'without, s':>12}{'with, s':>12}{'ratio':>8}  results", flush=True)
    for name in options.programs or PROGRAMS:
        compare(name, options.ranks, options.rounds, options.hnbc.resolve())


main()
