// Arrow's format strings for relmr's types.
#pragma once

#include "types/type.h"

static const char *const ARROW_FORMATS[] = {
    [TYPE_BOOL] = "b",   [TYPE_INT8] = "c",    [TYPE_INT16] = "s",   [TYPE_INT32] = "i",
    [TYPE_INT64] = "l",  [TYPE_UINT8] = "C",   [TYPE_UINT16] = "S",  [TYPE_UINT32] = "I",
    [TYPE_UINT64] = "L", [TYPE_FLOAT32] = "f", [TYPE_FLOAT64] = "g", [TYPE_STRING] = "U",
};

#define ARROW_STRUCT "+s"
#define ARROW_FIXED_LIST "+w:"
#define ARROW_LARGE_BINARY "Z"
