// What the examples share: starting and ending MPI, and printing an error once.
#pragma once

#include <relmr/mapreduce.h>

typedef relmr_status example_function(relmr_context *context, char **arguments, relmr_error *error);

// Runs `example` on all ranks with at least `needed` arguments, which end in NULL.
static inline int run_example(int argc, char **argv, int needed, const char *usage, example_function *example) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    relmr_context *context = NULL;
    relmr_error error;
    relmr_status status = argc > needed ? relmr_create(MPI_COMM_WORLD, &context, &error) : RELMR_USAGE;
    if (status == RELMR_OK)
        status = example(context, argv + 1, &error);
    if (status != RELMR_OK && rank == 0)
        (void)fprintf(stderr, "%s\n", argc > needed ? error.message : usage);
    relmr_destroy(context);
    MPI_Finalize();
    return (int)status;
}
