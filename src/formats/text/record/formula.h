// Strings that a spreadsheet would run, and the apostrophe that keeps them text.
//
// A formula is written in quotes with an apostrophe before it, and read without. So that this loses nothing, a formula
// that has apostrophes before it already gets one more.
#pragma once

#include "base/bytes.h"

// Whether `text`, past any apostrophes, is a formula.
bool formula_needs_escape(Bytes text);

// Whether it begins as a formula does, as -1 and -strand do too.
bool formula_has_sign(Bytes text);

// For the contents of a quoted field.
static inline bool formula_is_escaped(Bytes text) {
    return text.size > 0 && text.data[0] == '\'' && formula_needs_escape(text);
}
