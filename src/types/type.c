#include "types/type.h"

#include "types/convert.h"

#include <stdio.h>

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
        [UNIT_NONE] = "",
        [UNIT_DAY] = "",
        [UNIT_SECOND] = "(s)",
        [UNIT_MILLISECOND] = "(ms)",
        [UNIT_MICROSECOND] = "(us)",
        [UNIT_NANOSECOND] = "(ns)",
    };
    const char *item = type.meaning == MEANING_PLAIN ? kind_name(type.kind) : MEANINGS[type.meaning].name;
    TypeName name;
    if (type.length)
        (void)snprintf(name.text, sizeof name.text, "%s%s[%u]", item, units[type.unit], type.length);
    else
        (void)snprintf(name.text, sizeof name.text, "%s%s", item, units[type.unit]);
    return name;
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

bool type_unite(Type a, Type b, Type *united) {
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL || type_equal(a, b)) {
        *united = a.kind == TYPE_NULL ? b : a;
        return true;
    }
    if (a.length != b.length || !type_same_meaning(a, b) || a.kind == TYPE_STRING || b.kind == TYPE_STRING)
        return false;
    *united = a;
    united->kind = unite_numbers(a.kind, b.kind);
    return true;
}

bool type_meet(Type a, Type b, Type *meeting) {
    if (!type_unite(a, b, meeting))
        return false;
    // Where the union is lossy or needlessly wide, the wide integer of the two holds all that they share.
    const bool lossy = !kind_holds(meeting->kind, a.kind) || !kind_holds(meeting->kind, b.kind);
    if (lossy)
        meeting->kind = kind_is_float(a.kind) ? b.kind : a.kind;
    else if (meeting->kind == TYPE_INT128 && a.kind != TYPE_INT128 && b.kind != TYPE_INT128)
        meeting->kind = TYPE_UINT64;
    return true;
}
