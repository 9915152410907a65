// A hidden file beside the output, which all ranks write and which takes the output's name once it is whole.
#pragma once

#include "output/permissions.h"
#include "output/target.h"

#include <dirent.h>

// A draft is named .OUTPUT.relmr-TAG, where TAG is hexadecimal.
#define DRAFT_MARK ".relmr-"
enum { DRAFT_TAG_DIGITS = 16 };

typedef struct {
    Context *ctx;
    const Target *target;
    const OutputOptions *options;
    int descriptor;
    Buffer path;             // of the draft, with its NUL
    Buffer destination;      // on rank 0: the output's path, past any symbolic link
    Permissions permissions; // on rank 0: of the file that it replaces
    bool owned;              // this rank has to remove it
    bool is_nameless;        // until it is published
} Draft;

// Collective. Whatever it returns, call draft_close().
bool draft_open(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options);

// The same, but only one rank of each node opens it: enough to learn that all can.
bool draft_try(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options);

// Collective, for a draft that is still empty. Takes its name away, so that a run which is killed leaves nothing. That
// works only on one machine and on some file systems; elsewhere the draft stays as it is.
bool draft_hide(Draft *draft);

// Removes the draft unless it was published.
void draft_close(Draft *draft);

// The caller closes it. NULL, with errno set, if it cannot be read.
DIR *draft_folder(const Draft *draft);

// As target_fail_writing().
bool draft_fail(const Draft *draft, int error);

// Writes at most READER_SPANS spans, end to end. Ranks that share a draft go through output/stretch.h.
bool draft_write(const Draft *draft, uint64_t offset, const Bytes *spans, size_t count);

// These are only advice: that bytes will soon be written, that they can go to the disk, and that they are not needed.
void draft_reserve(const Draft *draft, uint64_t offset, uint64_t size);
void draft_start_write_back(const Draft *draft, uint64_t offset, uint64_t size);
void draft_discard(const Draft *draft, uint64_t offset, uint64_t size);

// A machine's writes to one file mostly exclude each other, so ranks that have other work take turns. False while it
// is another's. This too is only advice, and only a nameless draft has turns.
bool draft_take_turn(const Draft *draft);
void draft_end_turn(const Draft *draft);

// Collective. Syncs the draft, renames it and syncs its folder.
bool draft_publish(Draft *draft);

// Rank 0 writes and publishes a whole file, and the other ranks take no part.
bool draft_write_alone(Context *ctx, const Target *target, const OutputOptions *options, Bytes contents);
