// Every header, from C++. tests/install builds this with pkg-config's flags.
#include <relmr/arrow.h>
#include <relmr/mapreduce.h>

int main() {
    MPI_Init(nullptr, nullptr);
    relmr_context *context = nullptr;
    relmr_job job{};
    relmr_options options{};
    job.text = "SELECT 6 * 7 AS answer";
    options.output = "-";
    options.stream = stdout;
    const bool ran = relmr_create(MPI_COMM_WORLD, &context, nullptr) == RELMR_OK &&
                     relmr_sql(context, &job, &options, nullptr) == RELMR_OK;
    relmr_destroy(context);
    MPI_Finalize();
    return ran ? 0 : 1;
}
