#include "reduce/window/ranking.h"

// The first tiles have one row more than the others.
static uint64_t tile_of(uint64_t row, uint64_t rows, uint64_t tiles) {
    const uint64_t size = rows / tiles;
    const uint64_t in_larger = rows % tiles * (size + 1);
    return 1 + (row < in_larger ? row / (size + 1) : rows % tiles + (row - in_larger) / size);
}

void window_rank(WindowState *state, Span rows, void *results) {
    const size_t count = rows.end - rows.first;
    const uint64_t *begins = state->partitions->begins;
    const uint64_t *ends = state->partitions->ends;
    const Level *peers = state->peers;
    uint64_t *numbers = results;
    double *shares = results;
    switch (state->call.function) {
    case WINDOW_RANK:
        for (size_t i = 0; i < count; i++)
            numbers[i] = peers->begins[i] - begins[i] + 1;
        break;
    case WINDOW_DENSE_RANK:
        for (size_t i = 0, rank = state->dense_rank; i < count; i++)
            numbers[i] = rank = (begins[i] == rows.first + i ? 0 : rank) + (peers->begins[i] == rows.first + i);
        state->dense_rank = numbers[count - 1];
        break;
    case WINDOW_PERCENT_RANK:
        for (size_t i = 0; i < count; i++)
            shares[i] = (double)(peers->begins[i] - begins[i]) / (double)max_u64(1, ends[i] - begins[i] - 1);
        break;
    case WINDOW_CUME_DIST:
        for (size_t i = 0; i < count; i++)
            shares[i] = (double)(peers->ends[i] - begins[i]) / (double)(ends[i] - begins[i]);
        break;
    case WINDOW_NTILE:
        for (size_t i = 0; i < count; i++)
            numbers[i] = tile_of(rows.first + i - begins[i], ends[i] - begins[i], (uint64_t)state->call.number);
        break;
    default:
        for (size_t i = 0; i < count; i++)
            numbers[i] = rows.first + i - begins[i] + 1;
    }
}
