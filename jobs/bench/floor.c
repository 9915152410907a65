// The floor under a workload: launch, read the inputs' bytes and write a result of the given size, with no other work.
// Usage: floor OUTPUT BYTES [INPUT]...
#include <err.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 18, DECIMAL = 10, FILE_MODE = 0644 };

// Moves this rank's share of a file through one buffer that stays in cache, and closes the file.
static void move_share(const char *name, int file, off_t size, bool writing) {
    static char block[BLOCK_BYTES];
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (file < 0 || size < 0)
        err(EXIT_FAILURE, "%s", name);
    const off_t end = size * (rank + 1) / ranks;
    for (off_t at = size * rank / ranks; at < end;) {
        const size_t wanted = (size_t)(end - at < BLOCK_BYTES ? end - at : BLOCK_BYTES);
        const ssize_t moved = writing ? pwrite(file, block, wanted, at) : pread(file, block, wanted, at);
        if (moved <= 0)
            err(EXIT_FAILURE, "%s", name);
        at += moved;
    }
    if (close(file) != 0)
        err(EXIT_FAILURE, "%s", name);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: floor OUTPUT BYTES [INPUT]...");
    MPI_Init(&argc, &argv);
    for (int i = 3; i < argc; i++) {
        const int input = open(argv[i], O_RDONLY | O_CLOEXEC);
        move_share(argv[i], input, input < 0 ? 0 : lseek(input, 0, SEEK_END), false);
    }
    move_share(argv[1], open(argv[1], O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE), strtol(argv[2], NULL, DECIMAL), true);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
