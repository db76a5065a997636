# SPDX-License-Identifier: GPL-2.0-or-later
# Resamples a linear model in a forked process on each of the job's CPUs.
fit <- function(seed) {
    set.seed(seed)
    x <- matrix(rnorm(2000 * 200), 2000)
    solve(crossprod(x), crossprod(x, x[, 1] + rnorm(2000)))[1]
}
seeds <- seq_len(10 * as.integer(Sys.getenv("WORK")))
slopes <- parallel::mclapply(seeds, fit, mc.cores = parallelly::availableCores())
cat(sprintf("result %.4f\n", mean(unlist(slopes))))
