// An Arrow schema as the fields of a table.
#pragma once

#include "formats/arrow/forms.h"

// Each field has an origin, with a problem where relmr cannot read the column.
bool arrow_fields_take(Arena *arena, const struct ArrowSchema *given, Schema *schema);
