# SPDX-License-Identifier: GPL-2.0-or-later
# Matrix products, on as many threads as OpenBLAS chooses.
x <- matrix(0.5, 600, 600)
total <- sum(replicate(15 * as.integer(Sys.getenv("WORK")), (x %*% x)[1, 1]))
cat(sprintf("result %g\n", total))
