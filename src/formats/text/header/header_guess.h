// Tells the titles, the header and the data of a sample apart.
#pragma once

#include "formats/text/header/header.h"
#include "formats/text/header/sample.h"

typedef struct {
    Arena *arena;
    const TextFile *file; // at the start of the sample
    const TextOptions *options;
    uint64_t lines_before;
    bool header_is_usual; // in files of its name
    Sample sample;        // has rows
} HeaderGuess;

// Fills in the start, the names and the words of `header`. What is ambiguous fails, or leaves a doubt there.
bool header_guess(const HeaderGuess *guess, TextHeader *header);
