// The process that a launcher starts in place of a rank of `-n`, and that hands the rank its place in the job.
#pragma once

#include <stdbool.h>

// `relmr --stand-in FOLDER` is one. It is no option for users.
#define STAND_IN_WORD "--stand-in"

// The socket in `folder` at which the ranks wait, or -1 with errno set.
int stand_in_listen(const char *folder, int ranks);

// A stand-in's whole life, which lasts until the rank's `lifeline` closes. Returns its exit status.
int stand_in_run(const char *folder);

// In a rank: waits for a stand-in, and takes over its environment and its connection to the launcher. Sets errno.
bool stand_in_meet(int listener, int lifeline);
