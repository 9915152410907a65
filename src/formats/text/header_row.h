// Tells the titles, the header and the data of a sample apart.
#pragma once

#include "formats/text/heading.h"
#include "formats/text/sample.h"

typedef struct {
    Arena *arena;
    const TextFile *file; // at the start of the sample
    const TextOptions *options;
    uint64_t lines_before;
    bool header_is_usual; // in files of its name
    Sample sample;        // has rows
} HeadGuess;

// Fills in the start, the names and the words of `heading`. What is ambiguous fails, or leaves a doubt there.
bool header_row_find(const HeadGuess *guess, Heading *heading);
