#include "formats/fits/header.h"

#include <stdio.h>

// Of several with one name, the first counts.
const NamedValue *find_keyword(const FitsUnit *unit, const char *stem, uint32_t number) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%.0u", stem, number);
    uint32_t low = 0;
    for (uint32_t high = unit->keywords.count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (strcmp(unit->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const NamedValue *found = low < unit->keywords.count ? unit->by_name[low] : NULL;
    return found && strcmp(found->name, name) == 0 && found->count > 0 ? found : NULL;
}

const char *keyword_text(const FitsUnit *unit, const char *stem, uint32_t number) {
    const NamedValue *value = find_keyword(unit, stem, number);
    return value && value->type.kind == TYPE_STRING ? ((const Bytes *)value->items)->data : NULL;
}

int64_t keyword_count(const FitsUnit *unit, const char *stem, uint32_t number, int64_t absent) {
    const NamedValue *value = find_keyword(unit, stem, number);
    return !value                                                                  ? absent
           : value->type.kind == TYPE_INT64 && *(const int64_t *)value->items >= 0 ? *(const int64_t *)value->items
                                                                                   : -1;
}

bool keyword_is_true(const FitsUnit *unit, const char *name) {
    const NamedValue *value = find_keyword(unit, name, 0);
    return value && value->type.kind == TYPE_BOOL && *(const uint8_t *)value->items;
}
