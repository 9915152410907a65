#include "output/traits.h"

#include "types/number_text.h"

bool note_wide_integers(Context *ctx, const Field *field, Vector vector, size_t count, ColumnTraits *traits) {
    for (size_t i = 0; i < count; i++) {
        const int128 value = vector.nulls && vector.nulls[i] ? 0 : ((const int128 *)vector.values)[i];
        if (value < INT64_MIN || value > UINT64_MAX) {
            char text[NUMBER_TEXT_BYTES];
            number_text(TYPE_INT128, vector.values, i, text);
            return fail(ctx, STATUS_FAILED,
                        "the column '%s' holds %s, which fits neither int64 nor uint64; "
                        "cast it to a float, or write the result as CSV",
                        field->name, text);
        }
        traits->has_negative |= value < 0;
        traits->exceeds_int64 |= value > INT64_MAX;
    }
    return true;
}

bool narrow_wide_kind(Context *ctx, const Field *field, const ColumnTraits *traits, TypeKind *kind) {
    *kind = traits->exceeds_int64 ? TYPE_UINT64 : TYPE_INT64;
    return !(traits->has_negative && traits->exceeds_int64) ||
           fail(ctx, STATUS_FAILED,
                "the column '%s' holds both negative values and values above 2^63-1, "
                "so it fits neither int64 nor uint64; filter or cast it, or write the result as CSV",
                field->name);
}
