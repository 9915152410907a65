// The labels of Arrow's dictionaries of strings.
#pragma once

#include "formats/arrow/forms.h"

// Collective. A column's labels, and their order, are known where all its chunks on all ranks have the same.
bool arrow_categories_settle(MemoryTable *table, const struct ArrowSchema *schema, size_t chunk_count);
