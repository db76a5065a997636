/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts primes in rounds, with OpenMP threads in each MPI rank. $WORK scales the rounds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 200000, ROUNDS_PER_WORK = 12 };

static int is_prime(int number)
{
    for (int factor = 2; factor * factor <= number; factor++) {
        if (number % factor == 0)
            return 0;
    }
    return 1;
}

int main(int argc, char **argv)
{
    const char *const work = getenv("WORK");
    const long rounds = ROUNDS_PER_WORK * (work ? strtol(work, NULL, 10) : 1);
    long total = 0;
    int support;
    int rank;
    int ranks;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (long round = 0; round < rounds; round++) {
        long primes = 0;

#pragma omp parallel for reduction(+ : primes) schedule(static, 100)
        for (int number = 2; number < LIMIT + rank; number++)
            primes += is_prime(number);
        MPI_Allreduce(MPI_IN_PLACE, &primes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        total += primes;
    }
    if (rank == 0)
        printf("result %d ranks found %ld\n", ranks, total);
    MPI_Finalize();
    return 0;
}
