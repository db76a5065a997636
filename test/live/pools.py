#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: pools.py LIBRARY...  Prints on one line how many threads each library would run."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable


def nproc() -> int:
    return int(subprocess.check_output("nproc"))


def openmp() -> int:
    return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())


def blas() -> int:
    import numpy
    import threadpoolctl  # type: ignore

    numpy.ones((2, 2)) @ numpy.ones((2, 2))
    (pool,) = (pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    return int(pool["num_threads"])


def blas_after_own_limit() -> int:
    os.environ["OMP_NUM_THREADS"] = "1"
    return blas()


def numexpr() -> int:
    import numexpr  # type: ignore

    return int(numexpr.get_num_threads())


def numba() -> int:
    """The most that numba.set_num_threads() accepts."""
    import numba  # type: ignore

    return int(numba.config.NUMBA_NUM_THREADS)


def in_two_workers(library: Callable[[], int]) -> str:
    import joblib  # type: ignore

    return "+".join(
        map(str, joblib.Parallel(n_jobs=2)(joblib.delayed(library)() for _ in range(2)))
    )


def joblib_blas() -> str:
    return in_two_workers(blas)


def joblib_openmp() -> str:
    return in_two_workers(openmp)


if __name__ == "__main__":
    sys.stdout.write(" ".join(str(globals()[name]()) for name in sys.argv[1:]) + "\n")
