// What `-n` knows of each MPI: where its launcher is, how to call that, and the settings that suit one machine.
#pragma once

#include "relmr/types.h"

#include <limits.h>

typedef struct {
    char program[PATH_MAX];
    char relmr[PATH_MAX];
    char folder[PATH_MAX]; // private, for all temporary files of the launcher and of MPI
    int ranks;
} Launcher;

// Finds the programs, makes the folder, and sets the variables that the launcher and the ranks share.
bool launcher_prepare(Launcher *launcher, int ranks, relmr_error *error);

// Becomes the launcher, which starts a stand-in for each rank. Returns only on failure, with errno set.
void launcher_execute(const Launcher *launcher);

void launcher_remove_folder(const Launcher *launcher);
