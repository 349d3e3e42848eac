"""The libraries in the race: where they are, how their racers are built, and how those are started."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent

TITLES = {"hnbc": "hnbc", "openmpi4": "Open MPI 4", "openmpi5": "Open MPI 5", "adapt": "ADAPT", "ucc": "UCC",
          "mpich4": "MPICH 4", "mpich5": "MPICH 5", "intel": "Intel MPI"}


@dataclass(frozen=True)
class Library:
    launcher: list[str]
    racers: dict[str, list[str]]  # a command for each interface that it has
    pinned: list[str] = field(default_factory=list)  # the launcher's options while each rank has a core
    crowded: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


class Build:
    """Collects the rules for the racers of all libraries, and has Ninja run them."""

    def __init__(self, directory: Path):
        self.directory = directory
        self.rules = {}

    def add(self, rule: str, target: str, inputs: list[str], flags: str) -> str:
        escaped = " ".join(name.replace(" ", "$ ") for name in inputs)
        self.rules[target] = f"build {target}: {rule} {escaped}\n  flags = {flags}\n"
        return target

    def compile(self, headers: str, flags: str, *sources: str) -> list[str]:
        return [self.add("compile", f"{headers}/{Path(source).stem}.o", [f"{HERE}/{source}"], flags)
                for source in sources]

    def link(self, target: str, objects: list[str], flags: str) -> str:
        return str(self.directory / self.add("link", target, objects, flags))

    def run(self):
        compiler = os.environ.get("CXX", "c++")
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "build.ninja").write_text(
            f"rule compile\n  command = {compiler} -std=c++20 -O2 -fPIC -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"
            " $flags -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  description = $out\n"
            "rule fortran\n  command = gfortran -O2 -c $in -o $out\n  description = $out\n"
            f"rule link\n  command = {compiler} $in -o $out $flags\n  description = $out\n"
            + "".join(self.rules.values()))
        subprocess.run(["ninja", "--quiet", "-C", self.directory], check=True)


def flags_of(wrapper: str, prefix: str) -> str:
    words = subprocess.run([wrapper, "-show"], check=True, capture_output=True, text=True).stdout.split()
    return " ".join(word for word in words if word.startswith(prefix))


def build_libraries(peers: Path, hnbc: Path) -> dict[str, Library]:
    """`peers` has a conda prefix for each newer library, and `hnbc` is a build on Debian's Open MPI."""
    build = Build(hnbc / "racers")
    fortran = build.add("fortran", "in_fortran.o", [f"{HERE}/in_fortran.f90"], "")
    common = ["racer.cpp", "../cases/case.cpp", "../cases/items.cpp", "../cases/rows.cpp"]

    def racers(name, headers, linking, fortran_library, python):
        core, main, foreign = (build.compile(*headers, *part) for part in (common, ["in_c.cpp"], ["foreign.cpp"]))
        return {"c": [build.link(f"{name}/in_c", core + main, linking)],
                "fortran": [build.link(f"{name}/in_fortran", core + foreign + [fortran],
                                       f"-l{fortran_library} {linking} -lgfortran")],
                "python": [python, f"{HERE}/in_python.py",
                           build.link(f"{name}/foreign.so", core + foreign, f"-shared {linking}")]}

    def from_conda(name, fortran_library, headers=None):
        prefix = peers / name
        linking = f"-L'{prefix}/lib' -Wl,-rpath,'{prefix}/lib' -Wl,--allow-shlib-undefined -lmpi"
        return Library([f"{prefix}/bin/mpiexec"], racers(name, headers or (name, f"-I'{prefix}/include'"), linking,
                                                         fortran_library, f"{prefix}/bin/python"))

    open_headers = ("openmpi4", flags_of("mpicxx.openmpi", "-I"))
    open_linking = flags_of("mpicxx.openmpi", "-L") + " -lmpi"
    open_binding = {"pinned": ["--bind-to", "core"], "crowded": ["--bind-to", "none", "--oversubscribe"]}
    openmpi4 = Library(["mpiexec.openmpi"],
                       racers("openmpi4", open_headers, open_linking, "mpi_mpifh", "/usr/bin/python3"), **open_binding)
    openmpi5 = replace(from_conda("openmpi5", "mpi_mpifh"), **open_binding)

    mpich_headers = ("mpich4", flags_of("mpicxx.mpich", "-I"))
    mpich4 = Library(["mpiexec.mpich"], racers("mpich4", mpich_headers, "-lmpich", "mpichfort", ""),
                     pinned=["-bind-to", "core"])
    del mpich4.racers["python"]  # Debian's mpi4py is for Open MPI

    native = (build.compile(*open_headers, *common)
              + build.compile("hnbc", f"{open_headers[1]} -I'{TOP}/include'", "in_cpp.cpp", "../cases/native.cpp"))
    ours = with_drop_in(openmpi4, hnbc / "interpose/libhnbc_mpi.so")
    ours.racers["cpp"] = [build.link("hnbc/in_cpp", native,
                                     f"-L'{hnbc}/engine' -Wl,-rpath,'{hnbc}/engine' -lhnbc {open_linking}")]
    libraries = {
        "hnbc": ours,
        "openmpi4": openmpi4,
        "openmpi5": openmpi5,
        "adapt": replace(openmpi5, environment={"OMPI_MCA_coll_adapt_priority": "100"}),
        "ucc": replace(openmpi5, environment={"OMPI_MCA_coll_ucc_enable": "1", "OMPI_MCA_coll_ucc_priority": "100"}),
        "mpich4": mpich4,
        "mpich5": replace(from_conda("mpich5", "mpifort"), pinned=mpich4.pinned),
        # It comes without headers, but has MPICH's binary interface.
        "intel": replace(from_conda("intel", "mpifort", mpich_headers), crowded=["-genv", "I_MPI_PIN", "0"],
                         environment={"I_MPI_ROOT": f"{peers}/intel", "I_MPI_FABRICS": "shm"})}
    build.run()
    return libraries


def with_drop_in(library: Library, drop_in: Path) -> Library:
    return replace(library, racers={interface: ["env", f"LD_PRELOAD={drop_in}", *command]
                                    for interface, command in library.racers.items()})


def one_library(launcher: str, racer: str, drop_in: str) -> dict[str, Library]:
    """For a smoke test: any one MPI, with the drop-in and without."""
    library = Library([launcher], {"c": [racer]})
    return {"hnbc": with_drop_in(library, Path(drop_in)), "mpi": library}
