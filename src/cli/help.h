// The text of --help.
#pragma once

#include "cli/arguments.h"

// Prints one command's help, or the overview for COMMAND_NONE, to standard output.
void print_help(Command command);
