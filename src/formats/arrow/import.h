// Arrow batches as a table in memory, read in place.
#pragma once

#include "formats/arrow/forms.h"

// Collective. Gives `table`, which has the fields of `schema`, this rank's batches, and publishes it.
bool arrow_batches_hold(MemoryTable *table, const struct ArrowSchema *schema, const struct ArrowArray *batches,
                        size_t count);
