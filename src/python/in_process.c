// The entry of the library that Python loads to run queries in its own process, one at a time.
#include "cli/launch.h"
#include "python/request.h"

#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

static sigjmp_buf refuge;
static relmr_error last_words;

static void leave_library(const char *message) {
    (void)snprintf(last_words.message, sizeof last_words.message, "%s", message);
    siglongjmp(refuge, 1);
}

// This runs before HDF5's own clearing up, which would meet the same damage again.
static void exit_early(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    _exit(status);
}

// With the wrong launcher, each task would take its slice for the whole table.
static relmr_status create_on(MPI_Comm communicator, int *rank, int *ranks, relmr_context **context,
                              relmr_error *error) {
    int all_ranks = 1;
    (void)MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
    (void)MPI_Comm_size(communicator, ranks);
    (void)MPI_Comm_rank(communicator, rank);
    const Launch launch = all_ranks == 1 ? launch_examine() : (Launch){0};
    return launch_check(&launch, all_ranks, error) ? relmr_create(communicator, context, error) : RELMR_USAGE;
}

// `communicator` is NULL for a lone rank, or else points to its Fortran handle. False once a damaged file has crashed
// a library, which must then not be used again. Only a lone rank survives that, as the others would wait for ever.
bool relmr_python_run(const Request *request, const int64_t *communicator) {
    if (sigsetjmp(refuge, 1)) {
        guard_stop();
        (void)on_exit(exit_early, NULL);
        request_end(request, RELMR_FAILED, &last_words);
        return false;
    }
    int rank = 0;
    int ranks = 1;
    relmr_context *context = NULL;
    relmr_error error;
    relmr_status status = communicator
                              ? create_on(MPI_Comm_f2c((MPI_Fint)*communicator), &rank, &ranks, &context, &error)
                              : relmr_create_alone(&context, &error);
    if (status == RELMR_OK)
        status = request_run(request, context, rank, ranks == 1 ? leave_library : NULL, &error);
    relmr_destroy(context);
    request_end(request, status, &error);
    return true;
}
