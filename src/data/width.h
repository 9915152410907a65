// Loops over items of a width that is known only when running.
#pragma once

// Calls `body(..., width)` with a constant for the common widths, so that an ALWAYS_INLINE body copies with plain
// moves.
#define WITH_ITEM_WIDTH(width, body, ...)                                                                              \
    switch (width) {                                                                                                   \
    case 1: body(__VA_ARGS__, 1); break;                                                                               \
    case 2: body(__VA_ARGS__, 2); break;                                                                               \
    case 4: body(__VA_ARGS__, 4); break;                                                                               \
    case 8: body(__VA_ARGS__, 8); break;                                                                               \
    case 12: body(__VA_ARGS__, 12); break;                                                                             \
    case 16: body(__VA_ARGS__, 16); break;                                                                             \
    case 24: body(__VA_ARGS__, 24); break;                                                                             \
    default: body(__VA_ARGS__, width);                                                                                 \
    }
