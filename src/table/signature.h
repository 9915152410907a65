// Formats that relmr does not read, known by their first bytes.
#pragma once

#include "base/context.h"

// Refuses a file of such a format, with the way to convert it. What cannot be opened is left to its reader.
bool signature_check(Context *ctx, const char *file);
