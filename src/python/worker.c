// Runs one call of the Python package on ranks of its own, as `relmr -n` would.
//
//     relmr-worker RANKS SOCKET WORDS [NAME FILE FILE]...
//
// All but RANKS and the names are descriptors. WORDS holds the command line, with a NUL after each word. The two batch
// files of each table are as BatchWriter has them, and each rank reads an equal slice of their rows in place.
#include "base/bytes.h"
#include "cli/command.h"
#include "cli/own_ranks.h"
#include "cli/stand_in.h"
#include "python/batch_file.h"
#include "python/batch_writer.h"
#include "python/request.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { WORD_RANKS = 1, WORD_SOCKET, WORD_WORDS, WORD_TABLES };
enum { WORDS_PER_TABLE = 1 + BATCH_FILE_COUNT };

static int number_of(const char *word) {
    return (int)strtol(word, NULL, 10);
}

static bool load_words(int file, Request *request) {
    const off_t size = lseek(file, 0, SEEK_END);
    char *text = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    request->words = text == MAP_FAILED ? NULL : (char **)calloc((size_t)size + 1, sizeof(char *));
    for (char *word = text; request->words && word < text + size; word += strlen(word) + 1)
        request->words[request->word_count++] = word;
    return request->words != NULL;
}

static bool load_table(char *const *words, RequestTable *table) {
    struct ArrowSchema *schema = malloc(sizeof *schema);
    struct ArrowArray *batches = NULL;
    *table = (RequestTable){.name = words[0], .schema = schema};
    for (size_t i = 0; schema && i < BATCH_FILE_COUNT; i++) {
        if (number_of(words[1 + i]) < 0)
            continue;
        BatchFile *file = batch_file_open(number_of(words[1 + i]));
        (void)close(number_of(words[1 + i]));
        table->batches = batches =
            file ? reallocarray(batches, table->batch_count + batch_file_count(file) + 1, sizeof *batches) : NULL;
        if (!batches || (batch_file_has_schema(file) && !batch_file_schema(file, schema)))
            return false;
        for (size_t index = 0; index < batch_file_count(file); index++)
            if (!batch_file_batch(file, index, &batches[table->batch_count++]))
                return false;
    }
    return schema != NULL;
}

static bool load_request(int argc, char **argv, Request *request) {
    request->table_count = (size_t)(argc - WORD_TABLES) / WORDS_PER_TABLE;
    RequestTable *tables = calloc(request->table_count + 1, sizeof *tables);
    request->tables = tables;
    bool ok = tables && load_words(number_of(argv[WORD_WORDS]), request);
    for (size_t i = 0; ok && i < request->table_count; i++)
        ok = load_table(argv + WORD_TABLES + i * WORDS_PER_TABLE, &tables[i]);
    return ok;
}

// The batches outside the slice stay, without rows, so that every rank sees the same dictionaries.
static void keep_slice(const RequestTable *table, int rank, int ranks) {
    struct ArrowArray *batches = (struct ArrowArray *)table->batches;
    uint64_t rows = 0;
    for (size_t i = 0; i < table->batch_count; i++)
        rows += (uint64_t)batches[i].length;
    const uint64_t first = share_start(rows, (uint64_t)rank, (uint64_t)ranks);
    const uint64_t end = share_start(rows, (uint64_t)rank + 1, (uint64_t)ranks);
    for (uint64_t i = 0, start = 0; i < table->batch_count; i++) {
        const uint64_t next = start + (uint64_t)batches[i].length;
        batches[i].offset += (int64_t)(clamp_u64(first, start, next) - start);
        batches[i].length = (int64_t)(clamp_u64(end, start, next) - clamp_u64(first, start, next));
        start = next;
    }
}

static relmr_status run_rank(const Request *request, const Launch *launch, relmr_error *error) {
    int rank = 0;
    int ranks = 1;
    if (!launch_start_mpi(launch) || MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS ||
        MPI_Comm_size(MPI_COMM_WORLD, &ranks) != MPI_SUCCESS)
        return RELMR_FAILED;
    for (size_t i = 0; i < request->table_count; i++)
        keep_slice(&request->tables[i], rank, ranks);
    relmr_silence_hdf5();
    relmr_context *context = NULL;
    relmr_status status =
        launch_check(launch, ranks, error) ? relmr_create(MPI_COMM_WORLD, &context, error) : RELMR_USAGE;
    if (status == RELMR_OK)
        status = request_run(request, context, rank, NULL, error);
    relmr_destroy(context);
    request_end(request, status, error);
    own_ranks_note_explained();
    (void)MPI_Finalize();
    return status;
}

int main(int argc, char **argv) {
    static Request request; // what it points to lasts as long as the process
    request.stop = command_prepare_process();
    if (argc == 3 && strcmp(argv[1], STAND_IN_WORD) == 0)
        return stand_in_run(argv[2]);
    if (argc < WORD_TABLES) {
        (void)fprintf(stderr, "relmr-worker is started by the Python package; the command is relmr\n");
        return RELMR_USAGE;
    }
    request.socket = number_of(argv[WORD_SOCKET]);
    (void)fcntl(request.socket, F_SETFD, FD_CLOEXEC);
    // If Python is killed, the ranks stop in good order. It may have been already, and the socket is then hung up.
    if (prctl(PR_SET_PDEATHSIG, SIGUSR1) != 0 || poll(&(struct pollfd){.fd = request.socket}, 1, 0) != 0)
        return RELMR_FAILED;
    const int ranks = strcmp(argv[WORD_RANKS], "auto") == 0 ? relmr_usable_cores() : number_of(argv[WORD_RANKS]);
    relmr_error error = {""};
    Launch launch = {.tasks = 1};
    RanksOutcome outcome = {.is_rank = true};
    launch_leave();
    if (!load_request(argc, argv, &request)) {
        (void)launch_fail(&error, "cannot pass the tables to the ranks: %s", strerror(errno));
        outcome = (RanksOutcome){.status = RELMR_FAILED};
    } else if (ranks > 1) {
        outcome = own_ranks_run(ranks, &launch, &error);
    }
    if (outcome.is_rank)
        return (int)run_rank(&request, &launch, &error);
    if (*error.message)
        request_end(&request, outcome.status, &error);
    return (int)outcome.status;
}
