// The process that runs the launcher for `-n`, and clears up after it however the run ends.
#pragma once

#include "cli/launcher.h"

// In a child whose signals are blocked. The launcher prints to `words`, which closes if it ends. Once `lifeline`
// closes, this ends the launcher and all that it started, removes the folder, and exits.
_Noreturn void keeper_run(const Launcher *launcher, int lifeline, int words);
