// Formats that relmr does not read, known by their first bytes.
#pragma once

#include "table/format.h"

// Claims a file of such a format, only to refuse it with the way to convert it.
extern const InputFormat unread_input_format;
