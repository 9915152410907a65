// Whether an output is up to date, for --resume.
//
// An output's digest covers the release, its statement, and the size and times of each input file. Some formats carry
// it inside the result. Under --resume a file of any other gets a record beside it, .FILE.relmr, with a line "DIGEST
// BYTES MTIME" for each version. A line is added before the version gets its name, so a crash between the two leaves
// the old version known. Other runs leave no second file, but all outputs get the line in an extended attribute where
// there are such.
#pragma once

#include "output/target.h"

// Collective. Sets `options->digest`, and tells whether the output is to be skipped.
bool resume_assess(Arena *arena, OutputOptions *options, bool *is_current);

// Whether relmr made the target's file, and knows of no change to it since.
bool resume_is_untouched(const Target *target);

// Notes that the finished file `draft` is about to become the target's.
bool resume_record(Context *ctx, const Target *target, const char *draft, const OutputOptions *options);
