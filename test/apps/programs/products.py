# SPDX-License-Identifier: GPL-2.0-or-later
"""Matrix products, on as many threads as OpenBLAS chooses."""

import os

import numpy

matrix = numpy.full((600, 600), 0.5)
total = sum((matrix @ matrix)[0, 0] for _ in range(15 * int(os.environ["WORK"])))
os.write(1, f"result {total}\n".encode())
