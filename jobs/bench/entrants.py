"""The programs in the race: where they come from, and their environment."""

from __future__ import annotations

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from groups import WORKLOADS
from measure import BenchError, output_of
from options import Options

HERE = Path(__file__).resolve().parent
RELMR = "relmr"
ONE_RANK = "relmr on one rank"
UNDER_MPIRUN = "relmr under mpirun"
FLOOR = "Floor"
PEERS = {
    "duckdb": "DuckDB",
    "in-memory": "Polars in-memory",
    "streaming": "Polars streaming",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "astropy": "astropy",
    "xarray": "xarray",
    "xarray-dask": "xarray with Dask",
    "xarray-forked": "xarray in processes",
}
WRITERS = {"nc": "netCDF4", "fits": "astropy"}  # by the end of an input's name
READERS = {"nc": ("dask", "flox", "bottleneck"), "fits": ("fitsio",)}

# Settings of the caller's shell that would tune, or hinder, one side.
TUNING_PREFIXES = ("OMPI_MCA_", "PMIX_MCA_", "PRTE_MCA_", "OPENBLAS_", "OMP_", "POLARS_", "MALLOC_", "GLIBC_TUNABLES")


def packages(options: Options) -> list[str]:
    """The Python packages that the chosen workloads need."""
    chosen = [WORKLOADS[name] for name in options.workloads if name in WORKLOADS]
    by_hand = [peer for workload in chosen for peer in workload.by_hand if "-" not in peer]
    kinds = [workload.inputs.rpartition("-")[2] for workload in chosen]
    readers = [name for kind in kinds for name in READERS.get(kind, ())]
    peers = [] if options.only_relmr else ["duckdb", "polars", "pyarrow", *by_hand, *readers]
    peers += ["pandas", "pyarrow"] * any(workload.to_frame for workload in chosen)
    return list(dict.fromkeys([*peers, *(WRITERS[kind] for kind in kinds if kind in WRITERS), "h5py", "numpy"]))


def check_packages(needed: list[str]) -> None:
    if missing := [name for name in needed if find_spec(name) is None]:
        raise BenchError(f"{sys.executable} lacks {', '.join(missing)}; install them or choose another --python")


def find_relmr(given: Path | None, with_package: bool = False) -> Path:
    """The program given, or else an up-to-date Release build, apart from any build for development."""
    if given is not None:
        if (found := shutil.which(given.absolute())) is None:
            raise BenchError(f"{given} is not a program")
        return Path(found)
    source = HERE.parent.parent
    build = source / "build" / "bench" / "release"
    print(f"bench: building relmr in {build}", file=sys.stderr)
    output_of(
        "cmake",
        "-S",
        source,
        "-B",
        build,
        "-DCMAKE_BUILD_TYPE=Release",
        "-DBUILD_TESTING=OFF",
        f"-DRELMR_PYTHON_PACKAGE={with_package}",
        f"-DPython_EXECUTABLE={sys.executable}",
    )
    cores = str(len(os.sched_getaffinity(0)))
    output_of(
        "cmake",
        "--build",
        build,
        "--target",
        "relmr",
        "relmr_library",
        *["relmr_python"] * with_package,
        "--parallel",
        cores,
    )
    return build / "relmr"


def find_package(relmr: Path) -> Path:
    """The folder that holds the Python package of the same build."""
    if not (relmr.parent / "python/relmr/relmr-worker").exists():
        raise BenchError(f"there is no python/relmr beside {relmr}; build it with -DRELMR_PYTHON_PACKAGE=ON")
    return relmr.parent / "python"


def under_mpirun(program: Path, ranks: int) -> list[str]:
    crowded = ["--oversubscribe"] if ranks > len(os.sched_getaffinity(0)) else []
    return ["mpirun", *crowded, "-n", str(ranks), str(program)]


def launch(relmr: Path, ranks: int, mpirun: bool) -> list[str]:
    """The start of a command line that runs relmr on `ranks` ranks."""
    return under_mpirun(relmr, ranks) if mpirun else [str(relmr), "-n", str(ranks)]


def launch_in_words(mpirun: bool) -> str:
    return "started by `mpirun`" if mpirun else "started by `relmr -n`"


def build_floor(folder: Path) -> Path:
    output_of("cc", "-O2", "-o", folder / "floor", HERE / "floor.c")
    return folder / "floor"


def build_example(name: str, relmr: Path, folder: Path) -> Path:
    """A program of jobs/c, on the library that was built or installed with the command."""
    found = [*relmr.parent.glob("librelmr.so"), *relmr.parent.parent.glob("lib*/**/librelmr.so")]
    if not found:
        raise BenchError(f"there is no librelmr.so beside {relmr}; build the target relmr_library")
    source, include = HERE.parent / "c" / f"{name}.c", HERE.parent.parent / "include"
    output_of("mpicc", "-O3", "-I", include, "-o", folder / name, source, found[0], f"-Wl,-rpath,{found[0].parent}")
    return folder / name


def environment() -> dict[str, str]:
    plain = {name: value for name, value in os.environ.items() if not name.startswith(TUNING_PREFIXES)}
    if os.geteuid() == 0:
        plain |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    # No peer does linear algebra, so spare NumPy the start of its spinning threads.
    return plain | {"OPENBLAS_NUM_THREADS": "1"}
