// A scale is made from its text, and kept under it: a fixed name such as "numerals"; "count:" and the words; or "order"
// and then each label behind a comma, with %XX for a comma, a percent sign or a control character.
#include "types/scale.h"

#include "base/memory.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#define COUNT_PREFIX "count:"
#define ORDER_PREFIX "order"

static const Scale NUMERALS = {.kind = SCALE_NUMERALS, .text = "numerals"};
static const Scale UNEVEN_NUMERALS = {.kind = SCALE_NUMERALS, .text = "uneven numerals"};
static const Scale AMOUNTS = {.kind = SCALE_AMOUNTS, .text = "amounts"};
static const Scale UNKNOWN_ORDER = {.kind = SCALE_LABELS, .text = ORDER_PREFIX};

const Scale *scale_of_numerals(void) {
    return &NUMERALS;
}

const Scale *scale_of_uneven_numerals(void) {
    return &UNEVEN_NUMERALS;
}

const Scale *scale_of_amounts(void) {
    return &AMOUNTS;
}

const Scale *scales_united(const Scale *a, const Scale *b) {
    if (scale_is(a, SCALE_LABELS) && scale_is(b, SCALE_LABELS) && a != b)
        return &UNKNOWN_ORDER;
    return !a || scale_is(b, SCALE_LABELS) || (a == &NUMERALS && scale_has_own_order(b)) ? b : a;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(((const Scale *)left)->text, ((const Scale *)right)->text);
}

static int compare_places(const void *left, const void *right, void *labels) {
    return bytes_compare(((const Bytes *)labels)[*(const uint32_t *)left],
                         ((const Bytes *)labels)[*(const uint32_t *)right]);
}

// `list` begins with a comma, and `room` is as long.
static void unescape_labels(const char *list, char *room, Bytes *labels) {
    for (Bytes *label = labels; *list; label++) {
        label->data = room;
        for (list++; *list && *list != ','; room++) {
            const bool is_escape =
                list[0] == '%' && isxdigit((unsigned char)list[1]) && isxdigit((unsigned char)list[2]);
            *room = is_escape ? (char)strtol((char[]){list[1], list[2], '\0'}, NULL, 16) : *list;
            list += is_escape ? 3 : 1;
        }
        label->size = (size_t)(room - label->data);
    }
}

// One allocation holds it with all that it points to.
static Scale *make_scale(Context *ctx, ScaleKind kind, const char *text) {
    const size_t size = strlen(text) + 1;
    uint32_t count = 0;
    for (const char *c = text; kind == SCALE_LABELS && *c; c++)
        count += *c == ',';
    Scale *scale = allocate_zeroed(ctx, 1, sizeof(Scale) + count * (sizeof(Bytes) + sizeof(uint32_t)) + 2 * size);
    if (!scale)
        return NULL;
    Bytes *labels = (Bytes *)(scale + 1);
    uint32_t *places = (uint32_t *)(labels + count);
    char *copy = memcpy(places + count, text, size);
    *scale = (Scale){kind, copy, kind == SCALE_COUNT ? copy + strlen(COUNT_PREFIX) : NULL, labels, places, count};
    if (kind == SCALE_LABELS)
        unescape_labels(text + strlen(ORDER_PREFIX), copy + size, labels);
    for (uint32_t i = 0; i < count; i++)
        places[i] = i;
    qsort_r(places, count, sizeof *places, compare_places, labels);
    return scale;
}

const Scale *scale_from_text(Context *ctx, const char *text) {
    static const Scale *const fixed[] = {&NUMERALS, &UNEVEN_NUMERALS, &AMOUNTS, &UNKNOWN_ORDER};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(text, fixed[i]->text) == 0)
            return fixed[i];
    const bool is_count = bytes_start_with(bytes_of(text), bytes_of(COUNT_PREFIX));
    if (!is_count && !bytes_start_with(bytes_of(text), bytes_of(ORDER_PREFIX ",")))
        return NULL;
    const Scale *const *known = tfind(&(Scale){.text = text}, &ctx->scales, compare_texts);
    if (known)
        return *known;
    Scale *scale = make_scale(ctx, is_count ? SCALE_COUNT : SCALE_LABELS, text);
    if (!scale || tsearch(scale, &ctx->scales, compare_texts))
        return scale;
    free(scale);
    record_failure(ctx, STATUS_FAILED, "out of memory, keeping the scale of a column");
    return NULL;
}

static const Scale *take_text(Context *ctx, Buffer *text) {
    const Scale *scale = !failed(ctx) && buffer_append(ctx, text, "", 1) ? scale_from_text(ctx, text->data) : NULL;
    buffer_free(text);
    return scale;
}

const Scale *scale_of_count(Context *ctx, const char *count) {
    Buffer text = {0};
    (void)buffer_printf(ctx, &text, COUNT_PREFIX "%s", count);
    return take_text(ctx, &text);
}

const Scale *scale_of_labels(Context *ctx, const Bytes *labels, size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += labels[i].size;
    if (count > SCALE_MOST_LABELS || bytes > SCALE_MOST_BYTES)
        return &UNKNOWN_ORDER;
    Buffer text = {0};
    bool ok = buffer_printf(ctx, &text, ORDER_PREFIX);
    for (size_t i = 0; ok && i < count; i++) {
        ok = buffer_append(ctx, &text, ",", 1);
        for (const char *c = labels[i].data; ok && c < labels[i].data + labels[i].size; c++)
            ok = *c == ',' || *c == '%' || (unsigned char)*c < ' ' ? buffer_printf(ctx, &text, "%%%02X", *c)
                                                                   : buffer_append(ctx, &text, c, 1);
    }
    return take_text(ctx, &text);
}

bool scale_find_label(const Scale *scale, Bytes text, uint32_t *place) {
    for (uint32_t low = 0, high = scale->label_count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        *place = scale->by_text[middle];
        const int order = bytes_compare(text, scale->labels[*place]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}
