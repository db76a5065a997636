# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: local_cluster.py WORKERS  Matrix products on a dask cluster of processes."""

import os
import sys

import distributed
import numpy


def product(value: int) -> float:
    matrix = numpy.full((600, 600), float(value))
    return float((matrix @ matrix)[0, 0])


if __name__ == "__main__":
    with distributed.LocalCluster(
        n_workers=int(sys.argv[1]),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster, distributed.Client(cluster) as client:
        print(
            "result", sum(client.gather(client.map(product, range(30 * int(os.environ["WORK"])))))
        )
