#pragma once

#include "base/bytes.h"

// Refuses overlong forms and surrogates too, as Unicode does.
bool utf8_is_valid(Bytes text);
