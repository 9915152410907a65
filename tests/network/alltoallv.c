// What a network carries for a bare MPI_Alltoallv. Usage: alltoallv BYTES_PER_PEER ROUNDS. Prints the seconds.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int bytes = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    const size_t total = (size_t)bytes * (size_t)ranks;
    char *buffers = bytes > 0 ? malloc(2 * total) : NULL;
    if (!buffers)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    memset(buffers, 1, 2 * total);
    int counts[ranks];
    int offsets[ranks];
    for (int peer = 0; peer < ranks; peer++) {
        counts[peer] = peer == rank ? 0 : bytes;
        offsets[peer] = peer * bytes;
    }
    double start = 0;
    // Round 0 makes the connections.
    for (long round = 0, rounds = strtol(argv[2], NULL, 10); round <= rounds; round++) {
        MPI_Alltoallv(buffers, counts, offsets, MPI_BYTE, buffers + total, counts, offsets, MPI_BYTE, MPI_COMM_WORLD);
        if (round == 0 || round == rounds)
            MPI_Barrier(MPI_COMM_WORLD);
        start = round == 0 ? MPI_Wtime() : start;
    }
    if (rank == 0)
        printf("%.6f\n", MPI_Wtime() - start);
    free(buffers);
    return MPI_Finalize();
}
