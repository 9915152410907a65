// The ways of writing a result. A writer holds the rows that are pushed to it until its commit.
#pragma once

#include "output/target.h"

// All of it outlives the writer.
typedef struct {
    Context *ctx;
    const OutputOptions *options;
    const Schema *schema;
    Target target;
} WriteJob;

// The first member of each kind of writer.
typedef struct Writer Writer;
struct Writer {
    bool (*push)(Writer *writer, const Batch *batch);
    bool (*commit)(Writer *writer); // collective
    void (*destroy)(Writer *writer);
};

Writer *hdf5_writer_create(const WriteJob *job);
Writer *text_writer_create(const WriteJob *job);
Writer *memory_writer_create(const WriteJob *job);
Writer *preview_writer_create(const WriteJob *job);
