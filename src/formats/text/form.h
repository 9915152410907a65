// The names of a text file's columns, and what --null and --type say about each.
#pragma once

#include "formats/text/piece.h"

// The distinct names in all the text files of a table. Start one zeroed, but for its arena.
typedef struct {
    Arena *arena;
    void *tree; // of tsearch()
    const char **names;
    uint32_t count;
} Slots;

const TextForm *form_make(Slots *slots, const TextHeader *header, const ReadOptions *options);
void slots_free(Slots *slots);

// Whether two files can share a form.
bool same_header_names(const TextHeader *a, const TextHeader *b);
