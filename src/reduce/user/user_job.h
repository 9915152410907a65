// A MapReduce job whose functions are a program's own.
#pragma once

#include "data/batch.h"

typedef struct Emitter Emitter;
typedef struct KeyValues KeyValues;

// False fails the job.
typedef struct {
    bool (*call)(const void *state, const Batch *rows, Emitter *out);
    const void *state;
} UserMap;

typedef struct {
    bool (*call)(const void *state, const Vector *key, KeyValues *values, Emitter *out);
    const void *state;
} UserReduce;

typedef struct {
    Schema columns; // as the map gets them
    Schema pairs;   // the key's columns, then the value's
    UserMap map;
    UserReduce combine; // its `call` may be NULL
} UserInput;

typedef struct {
    const UserInput *inputs;
    uint32_t input_count;
    Schema key;
    UserReduce reduce;
    bool sorted;
} UserJob;

static inline Schema value_schema(const UserJob *job, uint32_t input) {
    const Schema *pairs = &job->inputs[input].pairs;
    return (Schema){pairs->fields + job->key.count, pairs->count - job->key.count};
}
