#include "reduce/sort/key_sample.h"

#include "base/hash.h"

// However long they are.
enum { FEWEST_KEYS = 4 };

// These nearly always tell rows apart, and wide rows would leave room for few keys.
enum { USUAL_TIE_DIGITS = 4 };

static uint64_t draw_below(KeySample *sample, uint64_t end) {
    return (uint64_t)((uint128)hash_finish(hash_word(hash_start(sample->ctx->rank), sample->draws++)) * end >> 32);
}

void key_sample_halve(KeySample *sample) {
    const uint64_t count = sample->count;
    size_t from = 0;
    uint64_t chosen = 0;
    sample->keys.size = sample->count = 0;
    for (uint64_t i = 0; i < count; i++) {
        const size_t size = spelled_size((const SpelledKey *)(sample->keys.data + from));
        if (i % 2 == 0)
            chosen = i + draw_below(sample, 2);
        if (i == chosen) {
            memmove(sample->keys.data + sample->keys.size, sample->keys.data + from, size);
            sample->keys.size += size;
            sample->count++;
        }
        from += size;
    }
    sample->stride *= 2;
}

static bool take_sample(RowSink *sink, const RowBatch *batch) {
    KeySample *sample = (KeySample *)sink;
    while (sample->chosen < sample->seen + batch->count) {
        const char *row = batch->rows[sample->chosen - sample->seen];
        if (!sort_spell_start(sample->ctx, sample->order, row, sample->tie_digits, &sample->keys))
            return false;
        sample->count++;
        sample->stretch_start += sample->stride;
        if (sample->count >= sample->most ||
            (sample->keys.size > MOST_SAMPLE_BYTES && sample->count >= 2 * (uint64_t)FEWEST_KEYS))
            key_sample_halve(sample);
        sample->chosen = sample->stretch_start + draw_below(sample, sample->stride);
    }
    sample->seen += batch->count;
    return !sample->next || sample->next->push(sample->next, batch);
}

KeySample key_sample_for(Context *ctx, const SortOrder *order, uint64_t most, RowSink *next) {
    return (KeySample){.sink = {take_sample},
                       .ctx = ctx,
                       .order = order,
                       .next = next,
                       .most = most,
                       .tie_digits = USUAL_TIE_DIGITS,
                       .stride = 1};
}

void key_sample_free(KeySample *sample) {
    buffer_free(&sample->keys);
}

void key_sample_restart_whole(KeySample *sample) {
    key_sample_free(sample);
    *sample = key_sample_for(sample->ctx, sample->order, sample->most, NULL);
    sample->tie_digits = UINT32_MAX;
}

int spelled_compare(const SpelledKey *a, const SpelledKey *b) {
    for (uint32_t i = 0; i < a->length; i++)
        if (a->digits[i] != b->digits[i])
            return a->digits[i] < b->digits[i] ? -1 : 1;
    return 0;
}

static int compare_listed(const void *a, const void *b) {
    return spelled_compare(*(const SpelledKey *const *)a, *(const SpelledKey *const *)b);
}

bool keys_sort(Context *ctx, Bytes keys, Buffer *list, SortedKeys *sorted) {
    uint32_t count = 0;
    list->size = 0;
    for (size_t at = 0; at < keys.size; count++) {
        const SpelledKey *key = (const SpelledKey *)(keys.data + at);
        if (!buffer_append(ctx, list, (const void *)&key, sizeof(SpelledKey *)))
            return false;
        at += spelled_size(key);
    }
    if (count)
        qsort(list->data, count, sizeof(SpelledKey *), compare_listed);
    *sorted = (SortedKeys){(const SpelledKey *const *)list->data, count};
    return true;
}

bool keys_are_too_short(SortedKeys sorted, uint32_t most) {
    for (uint32_t i = most; i < sorted.count; i++)
        if (!sorted.keys[i]->is_whole && spelled_compare(sorted.keys[i - most], sorted.keys[i]) == 0)
            return true;
    return false;
}
