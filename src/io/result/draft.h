// A hidden file beside the output, which all ranks write and which takes the output's name once it is whole.
#pragma once

#include "data/store.h"
#include "io/result/huge_pages.h"
#include "io/result/target.h"

#include <dirent.h>

// A draft is named .OUTPUT.relmr-TAG, where TAG is hexadecimal.
#define DRAFT_MARK ".relmr-"
enum { DRAFT_TAG_DIGITS = 16 };

typedef struct {
    Context *ctx;
    const Target *target;
    const OutputOptions *options;
    int descriptor;
    Buffer path;        // of the draft, with its NUL
    Buffer destination; // on rank 0: the output's path, past any symbolic link
    bool owned;         // this rank has to remove it
} Draft;

// Collective. Whatever it returns, call draft_close().
bool draft_open(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options);

// The same, but only one rank of each node opens it: enough to learn that all can.
bool draft_try(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options);

// Removes the draft unless it was published.
void draft_close(Draft *draft);

// The caller closes it. NULL, with errno set, if it cannot be read.
DIR *draft_folder(const Draft *draft);

// Records that writing failed with the errno value `error`, and returns false.
bool draft_fail(const Draft *draft, int error);

bool draft_write(const Draft *draft, uint64_t offset, Bytes bytes);

// Writes the next spans, at most READER_SPANS, of the stretch that `huge` was made for, and advances `offset`.
bool draft_write_on(const Draft *draft, HugePages *huge, uint64_t *offset, const Bytes *spans, size_t count);

// Moves the whole of a bucket into the file, and reports that as the progress of `rows` rows.
bool draft_write_bucket(const Draft *draft, uint64_t offset, Store *store, uint32_t bucket, uint64_t rows);

// Puts this rank's writes on stable storage.
bool draft_sync(const Draft *draft);

// Collective. Syncs the draft, renames it and syncs its folder.
bool draft_publish(Draft *draft);
