// fault_sweep QUERY SUFFIX RANK [SETTING...]
//
// The SUFFIX gzip.h5 also has the result compressed.
//
// Runs a query over and over, in the current folder. Run N fails the Nth call of one kind on RANK, until a run makes
// fewer calls than that. Each replaces old.SUFFIX, linked into the folder `work`, which is also the scratch folder.
//
// This program checks what only the ranks can see. For the caller to judge, it prints "KIND N STATUS MESSAGE" for each
// run, and keeps whatever took the old result's place as KIND-N.SUFFIX.
#include "inject.h"
#include "relmr/relmr.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_SETTING = 4, NAME_BYTES = 128, HANG_SECONDS = 60 };

typedef struct {
    const char *query;
    const char *suffix;
    int victim;
    char **settings; // ends in NULL
    int rank;
    char old[NAME_BYTES];
    char output[NAME_BYTES];
    char run[NAME_BYTES]; // KIND-N
} Sweep;

typedef struct {
    relmr_status status;
    relmr_error error;
} Outcome;

// HDF5 1.10 loses memory of its own when it fails to read an object's header.
const char *__lsan_default_suppressions(void) {
    return "leak:libhdf5";
}

static void require(const Sweep *sweep, bool holds, const char *complaint) {
    if (holds)
        return;
    (void)fprintf(stderr, "%s, rank %d: %s\n", sweep->run, sweep->rank, complaint);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static int open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        (void)closedir(folder);
    return count;
}

static Outcome run_query(const Sweep *sweep) {
    Outcome outcome = {0};
    relmr_context *context = NULL;
    outcome.status = relmr_create(MPI_COMM_WORLD, &context, &outcome.error);
    for (char **setting = sweep->settings; outcome.status == RELMR_OK && *setting; setting++)
        outcome.status = relmr_set(context, *setting, &outcome.error);
    const char *method = strcmp(sweep->suffix, "gzip.h5") == 0 ? "gzip" : NULL;
    const relmr_options options = {.output = sweep->output, .overwrite = true, .scratch = "work", .compress = method};
    if (outcome.status == RELMR_OK)
        outcome.status = relmr_sql(context, &(relmr_job){.text = sweep->query}, &options, &outcome.error);
    relmr_destroy(context);
    return outcome;
}

static void clear_work(const Sweep *sweep) {
    struct stat old = {0};
    struct stat now = {0};
    require(sweep, stat(sweep->old, &old) == 0 && stat(sweep->output, &now) == 0, "the old result is lost");
    char kept[2 * NAME_BYTES];
    (void)snprintf(kept, sizeof kept, "%s.%s", sweep->run, sweep->suffix);
    const int moved = old.st_ino == now.st_ino ? unlink(sweep->output) : rename(sweep->output, kept);
    require(sweep, moved == 0 && rmdir("work") == 0, "a file is left");
}

// Returns whether the fault came.
static bool run_with_fault(Sweep *sweep, FaultKind kind, uint64_t nth) {
    static const char *const names[FAULT_KIND_COUNT] = {"allocation", "read", "write"};
    (void)snprintf(sweep->run, sizeof sweep->run, "%s-%" PRIu64, names[kind], nth);
    (void)alarm(HANG_SECONDS);
    if (sweep->rank == 0)
        require(sweep, mkdir("work", S_IRWXU) == 0 && link(sweep->old, sweep->output) == 0, "cannot make `work`");
    const int descriptors = open_descriptors();
    fault_arm(kind, sweep->rank == sweep->victim ? nth : 0);
    const Outcome outcome = run_query(sweep);
    int struck = fault_disarm();
    require(sweep, open_descriptors() == descriptors, "a descriptor is left open");
    require(sweep, mapped_bytes() == 0, "memory is left mapped");

    Outcome first = outcome;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);
    require(sweep, first.status == outcome.status && strcmp(first.error.message, outcome.error.message) == 0,
            "the outcome differs from that of rank 0");
    MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    if (sweep->rank == 0) {
        clear_work(sweep);
        printf("%s %" PRIu64 " %d %.*s\n", names[kind], nth, (int)outcome.status,
               (int)strcspn(outcome.error.message, "\n"), outcome.error.message);
        (void)fflush(stdout);
    }
    return struck;
}

int main(int argc, char **argv) {
    if (argc < FIRST_SETTING || MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return EXIT_FAILURE;
    Sweep sweep = {.query = argv[1],
                   .suffix = argv[2],
                   .victim = (int)strtol(argv[3], NULL, 10),
                   .settings = argv + FIRST_SETTING};
    relmr_silence_hdf5();
    MPI_Comm_rank(MPI_COMM_WORLD, &sweep.rank);
    (void)snprintf(sweep.old, sizeof sweep.old, "old.%s", sweep.suffix);
    (void)snprintf(sweep.output, sizeof sweep.output, "work/out.%s", sweep.suffix);
    for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        for (uint64_t nth = 1; run_with_fault(&sweep, kind, nth);)
            nth++;
    MPI_Finalize();
    return EXIT_SUCCESS;
}
