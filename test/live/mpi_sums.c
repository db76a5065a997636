/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums over all ranks, round after round until the file sums.stop exists, and checks every sum. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    int stop = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int round = 0; !stop; round++) {
        int sum = round + rank;

        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (sum != ranks * round + ranks * (ranks - 1) / 2)
            MPI_Abort(MPI_COMM_WORLD, 1);
        if (round == 0 && rank == ranks - 1) {
            FILE *const file = fopen("sums.pid", "w");

            if (!file || fprintf(file, "%d\n", (int)getpid()) < 0 || fclose(file) != 0)
                MPI_Abort(MPI_COMM_WORLD, 1);
        }
        stop = access("sums.stop", F_OK) == 0;
        MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
        usleep(20000);
    }
    if (rank == 0)
        printf("%d ranks: every sum was right\n", ranks);
    MPI_Finalize();
    return 0;
}
