// Metadata as bytes, to send to other ranks. Each function writes or reads, so one routine defines both directions.
#pragma once

#include "table/piece.h"

// After a failure, which is in the context, nothing more is written or read.
typedef struct {
    Context *ctx;
    Buffer *out; // NULL when reading
    Bytes in;
    Arena *arena;               // takes what is read
    const ReadOptions *options; // for wire_format()
} Wire;

static inline Wire wire_writer(Context *ctx, Buffer *out) {
    return (Wire){.ctx = ctx, .out = out};
}

static inline Wire wire_reader(Arena *arena, Bytes in) {
    return (Wire){.ctx = arena->ctx, .in = in, .arena = arena};
}

void wire_raw(Wire *wire, void *data, size_t size);
#define WIRE_VALUE(wire, value) wire_raw((wire), &(value), sizeof(value))

void wire_bytes(Wire *wire, Bytes *bytes);
void wire_numbers(Wire *wire, const uint64_t **numbers, uint32_t count);

// The text may be NULL.
void wire_text(Wire *wire, const char **text);

// Addresses differ between ranks, so a format travels as its place among the options.
void wire_format(Wire *wire, const InputFormat **format);

void wire_type(Wire *wire, Type *type);

// Without the part that its format adds.
void wire_piece_column(Wire *wire, PieceColumn *column);
