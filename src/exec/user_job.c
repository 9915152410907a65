// A program's MapReduce job: each input is mapped and shuffled by the hash of its key, and the ranks reduce.
#include "exec/shuffle.h"
#include "reduce/user/user_map.h"
#include "reduce/user/user_reduce.h"

typedef struct {
    const RowLayout *keys;
    Partition *received; // for each input
    uint32_t feeding;    // the input that is being sent
} JobState;

static bool feed_input(void *state, RowSink *router) {
    const Producer *producer = state;
    const JobState *job = producer->state;
    Producer *input = producer->inputs[job->feeding];
    UserMapper mapper;
    const bool fed = user_mapper_init(producer->run->ctx, &mapper, producer->node->job, job->feeding, job->keys,
                                      job->received[job->feeding].layout, router) &&
                     input->produce(input, &mapper.sink) && user_mapper_finish(&mapper);
    user_mapper_free(&mapper);
    return fed;
}

static bool reduce_inputs(Producer *producer, Sink *sink) {
    const JobState *job = producer->state;
    return reduce_user_job(producer->node->job, job->keys, job->received, &producer->node->schema, sink);
}

static bool produce_reduced(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_inputs, sink);
}

bool open_user_job(Producer *producer) {
    Run *run = producer->run;
    const UserJob *given = producer->node->job;
    JobState *job = producer->state = ARENA_NEW(run->arena, JobState, 1);
    if (!job)
        return false;
    *job = (JobState){row_layout(run->arena, &given->key, given->key.count),
                      ARENA_NEW(run->arena, Partition, given->input_count), 0};
    if (!job->keys || !job->received)
        return false;
    double bytes = 0;
    for (uint32_t i = 0; i < given->input_count; i++)
        bytes += estimate_bytes(&producer->input_properties[i].size);
    const uint32_t buckets = given->sorted ? 1 : run_buckets(run, bytes, given->input_count);
    producer->produce = produce_reduced;
    producer->work = 0;
    for (; job->feeding < given->input_count; job->feeding++) {
        Partition *received = &job->received[job->feeding];
        if (!run_keep_partition(
                run, received, row_layout(run->arena, &given->inputs[job->feeding].pairs, given->key.count), buckets) ||
            !stage_shuffle(run, producer->stats, &(Feeder){feed_input, producer, producer->inputs[job->feeding]->work},
                           producer->routing.routes[job->feeding], received))
            return false;
        producer->work += received->rows;
    }
    return true;
}
