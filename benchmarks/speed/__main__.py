"""Time and memory beside the peers. With no CASE, run all but the two on Dask."""

import argparse
import os
import platform
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed import (
    fits,
    growth,
    interfaces,
    other_methods,
    out_of_core,
    outputs,
    real,
    steering,
    tables,
)
from benchmarks.speed.measuring import Settings

DEFAULT_CASES = real.CASES | fits.CASES | other_methods.CASES | growth.CASES | interfaces.CASES
DEFAULT_CASES |= outputs.CASES | tables.CASES | steering.CASES
CASES = DEFAULT_CASES | out_of_core.CASES


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:17}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE")
    add("--scale", type=float, default=1, help="multiply the input sizes; targets hold for 1")
    add("--suite", type=Path, help="a point suite whose chameleon_t* sets the small case uses")
    add("--real", type=Path, help="the real suite's folder, for the cases real-*")
    add("--graphs", type=Path, help="a graph suite, whose large graphs join real-graphs")
    add("--fashion", type=Path, help="the folder with Fashion-MNIST's four *-ubyte.gz files")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in CASES]:
        parser.error(f"no case {unknown[0]}; choose from {', '.join(CASES)}")

    warnings.simplefilter("ignore")  # the peers' advice would bury the tables
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    status = 0
    for name in options.cases or DEFAULT_CASES:
        with tempfile.TemporaryDirectory() as folder:
            settings = Settings(
                options.scale,
                options.suite,
                options.real,
                options.graphs,
                options.fashion,
                Path(folder),
            )
            try:
                print_table(f"{name}: {CASES[name].__doc__}", CASES[name](settings))
            except Exception:
                traceback.print_exc()
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
