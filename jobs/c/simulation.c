// A toy simulation that queries its own particles after each step. They stay in its array, and nothing is written.
#include "example.h"

enum { PARTICLES = 100000, STEPS = 5, BOX = 1000 };

typedef struct {
    int64_t id;
    double position;
    double velocity;
} Particle;

static void drift(Particle *particles, size_t count) {
    for (Particle *p = particles; p < particles + count; p++) {
        p->position += p->velocity;
        p->position += p->position < 0 ? BOX : p->position >= BOX ? -BOX : 0;
    }
}

// Each rank reads its own slice of a result. Here one row lies on one of them.
static relmr_status report(relmr_context *context, int step, relmr_error *error) {
    const relmr_job job = {.text = "SELECT CAST(floor(position / 100) AS BIGINT) AS cell, count(*) AS n "
                                   "FROM particles GROUP BY cell ORDER BY n DESC, cell LIMIT 1"};
    relmr_cursor *cursor = NULL;
    relmr_batch batch;
    relmr_status status = relmr_sql(context, &job, &(relmr_options){.into = "fullest"}, error);
    if (status == RELMR_OK)
        status = relmr_open(context, "fullest", &cursor, error);
    while (status == RELMR_OK && (status = relmr_next(cursor, &batch, error)) == RELMR_OK && batch.rows > 0)
        printf("step %d: cell %lld holds %lld particles\n", step, (long long)*(const int64_t *)batch.columns[0].values,
               (long long)*(const int64_t *)batch.columns[1].values);
    relmr_close(cursor);
    return status;
}

static relmr_status simulate(relmr_context *context, char **arguments, relmr_error *error) {
    (void)arguments;
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    static Particle particles[PARTICLES];
    size_t count = 0;
    for (int64_t id = rank; id < PARTICLES; id += ranks)
        particles[count++] = (Particle){id, (double)(id * id % BOX), (double)(id % 97 - 30)};

    const relmr_column columns[] = {
        {.field = {.name = "id", .type = RELMR_INT64}, .values = &particles->id, .stride = sizeof(Particle)},
        {.field = {.name = "position", .type = RELMR_FLOAT64},
         .values = &particles->position,
         .stride = sizeof(Particle)},
    };
    relmr_status status = relmr_register(context, "particles", columns, 2, count, error);
    for (int step = 1; status == RELMR_OK && step <= STEPS; step++) {
        drift(particles, count);
        status = report(context, step, error);
    }
    return status;
}

int main(int argc, char **argv) {
    return run_example(argc, argv, 0, "Usage: simulation", simulate);
}
