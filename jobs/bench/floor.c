// The floor under a workload, after the launch: read the inputs' bytes and write a result of the given size, with no
// other work. Usage: floor RANKS OUTPUT BYTES [INPUT]...
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 18, DECIMAL = 10, FILE_MODE = 0644 };

// Moves this rank's share of a file through one buffer that stays in cache, and closes the file.
static void move_share(const char *name, int file, off_t size, bool writing, long rank, long ranks) {
    static char block[BLOCK_BYTES];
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
    const long ranks = argc < 4 ? 0 : strtol(argv[1], NULL, DECIMAL);
    if (ranks < 1)
        errx(EXIT_FAILURE, "usage: floor RANKS OUTPUT BYTES [INPUT]...");
    // Each process starts the next, and waits for it at the end.
    long rank = 0;
    pid_t next = 0;
    while (rank + 1 < ranks && (next = fork()) == 0)
        rank++;
    if (next < 0)
        err(EXIT_FAILURE, "fork");
    for (int i = 4; i < argc; i++) {
        const int input = open(argv[i], O_RDONLY | O_CLOEXEC);
        move_share(argv[i], input, input < 0 ? 0 : lseek(input, 0, SEEK_END), false, rank, ranks);
    }
    const int output = open(argv[2], O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
    move_share(argv[2], output, strtol(argv[3], NULL, DECIMAL), true, rank, ranks);
    int status = 0;
    return next == 0 || (waitpid(next, &status, 0) == next && status == 0) ? EXIT_SUCCESS : EXIT_FAILURE;
}
