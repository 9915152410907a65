#include "types/type.h"

#include "types/convert.h"
#include "types/scale.h"

#include <stdio.h>
#include <stdlib.h>

const char *kind_name(TypeKind kind) {
    static const char *const names[] = {
        [TYPE_NULL] = "null",       [TYPE_BOOL] = "bool",     [TYPE_INT8] = "int8",     [TYPE_INT16] = "int16",
        [TYPE_INT32] = "int32",     [TYPE_INT64] = "int64",   [TYPE_UINT8] = "uint8",   [TYPE_UINT16] = "uint16",
        [TYPE_UINT32] = "uint32",   [TYPE_UINT64] = "uint64", [TYPE_INT128] = "int128", [TYPE_FLOAT32] = "float32",
        [TYPE_FLOAT64] = "float64", [TYPE_STRING] = "string",
    };
    return names[kind];
}

static const struct {
    const char *name;
    TypeClasses class;
} MEANINGS[] = {
    [MEANING_DATE] = {"date", CLASS_DATE},
    [MEANING_TIMESTAMP] = {"timestamp", CLASS_TIMESTAMP},
    [MEANING_INTERVAL] = {"interval", CLASS_INTERVAL},
};

TypeClasses type_class(Type type) {
    if (type.length)
        return CLASS_ARRAY;
    if (type_is_list(type))
        return CLASS_LIST;
    if (type.meaning != MEANING_PLAIN)
        return MEANINGS[type.meaning].class;
    switch (type.kind) {
    case TYPE_NULL: return CLASS_NULL;
    case TYPE_BOOL: return CLASS_BOOL;
    case TYPE_STRING: return CLASS_TEXT;
    default: return kind_is_float(type.kind) ? CLASS_FLOAT : CLASS_INTEGER;
    }
}

TypeName type_name(Type type) {
    static const char *const units[] = {
        [UNIT_NONE] = "",           [UNIT_MONTH] = "(months)",   [UNIT_DAY] = "",
        [UNIT_SECOND] = "(s)",      [UNIT_MILLISECOND] = "(ms)", [UNIT_MICROSECOND] = "(us)",
        [UNIT_NANOSECOND] = "(ns)",
    };
    const char *item = type.meaning == MEANING_PLAIN ? kind_name(type.kind) : MEANINGS[type.meaning].name;
    TypeName name;
    if (type_is_list(type))
        (void)snprintf(name.text, sizeof name.text, "%s[]", kind_name(type.item));
    else if (type.length)
        (void)snprintf(name.text, sizeof name.text, "%s%s[%u]", item, units[type.unit], type.length);
    else
        (void)snprintf(name.text, sizeof name.text, "%s%s", item, units[type.unit]);
    return name;
}

static bool is_named(const char *name, Type candidate, Type *type) {
    const char *items = strchr(name, '[');
    *type = candidate;
    type->length = items ? (uint32_t)strtoul(items + 1, NULL, 10) : 0;
    return strcmp(type_name(*type).text, name) == 0;
}

bool type_from_name(const char *name, Type *type) {
    for (TypeKind kind = TYPE_BOOL; kind <= TYPE_STRING; kind++)
        if (is_named(name, scalar_type(kind), type) ||
            (kind != TYPE_STRING && kind != TYPE_INT128 && is_named(name, list_type(kind), type)))
            return true;
    for (int unit = UNIT_SECOND; unit <= UNIT_NANOSECOND; unit++)
        if (is_named(name, timestamp_type((TimeUnit)unit), type) || is_named(name, interval_type((TimeUnit)unit), type))
            return true;
    return is_named(name, date_type(), type) || is_named(name, interval_type(UNIT_MONTH), type);
}

static TypeKind unite_numbers(TypeKind a, TypeKind b) {
    static const TypeKind narrowest_first[] = {TYPE_BOOL,   TYPE_INT8,   TYPE_UINT8,  TYPE_INT16,
                                               TYPE_UINT16, TYPE_INT32,  TYPE_UINT32, TYPE_INT64,
                                               TYPE_UINT64, TYPE_INT128, TYPE_FLOAT32};
    if (kind_holds(a, b))
        return a;
    if (kind_holds(b, a))
        return b;
    for (size_t i = 0; i < COUNT_OF(narrowest_first); i++)
        if (kind_holds(narrowest_first[i], a) && kind_holds(narrowest_first[i], b))
            return narrowest_first[i];
    return TYPE_FLOAT64;
}

// Months have no length in seconds.
static bool times_mix(Type a, Type b) {
    return type_is_time(a) && type_is_time(b) && (a.meaning == MEANING_INTERVAL) == (b.meaning == MEANING_INTERVAL) &&
           (a.unit == UNIT_MONTH) == (b.unit == UNIT_MONTH);
}

bool type_unite(Type a, Type b, Type *united) {
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL) {
        *united = a.kind == TYPE_NULL ? b : a;
        return true;
    }
    if (a.length != b.length || (a.kind == TYPE_STRING) != (b.kind == TYPE_STRING))
        return false;
    if (type_is_list(a) && type_is_list(b)) {
        *united = list_type(unite_numbers(a.item, b.item));
        return united->item != TYPE_INT128;
    }
    if (times_mix(a, b)) {
        *united = a.unit > b.unit ? a : b;
        return true;
    }
    if (!type_same_meaning(a, b) || !scales_mix(a.scale, b.scale))
        return false;
    *united = a;
    united->kind = unite_numbers(a.kind, b.kind);
    united->scale = scales_united(a.scale, b.scale);
    return true;
}

bool type_holds(Type to, Type from) {
    if (type_is_list(to) && type_is_list(from))
        return kind_holds(to.item, from.item);
    return from.kind == TYPE_NULL || (type_same_meaning(to, from) && kind_holds(to.kind, from.kind));
}

bool type_meet(Type a, Type b, Type *meeting) {
    if (!type_unite(a, b, meeting))
        return false;
    if (type_is_list(a) && type_is_list(b)) {
        const bool meets = type_meet(scalar_type(a.item), scalar_type(b.item), meeting);
        *meeting = list_type(meeting->kind);
        return meets;
    }
    if (times_mix(a, b))
        *meeting = a.unit < b.unit ? a : b;
    // Where the union is lossy or needlessly wide, the wide integer of the two holds all that they share.
    const bool lossy = !kind_holds(meeting->kind, a.kind) || !kind_holds(meeting->kind, b.kind);
    if (lossy)
        meeting->kind = kind_is_float(a.kind) ? b.kind : a.kind;
    else if (meeting->kind == TYPE_INT128 && a.kind != TYPE_INT128 && b.kind != TYPE_INT128)
        meeting->kind = TYPE_UINT64;
    return true;
}
