// Stored bytes to values, for hdf5/element.h.
#include "formats/hdf5/file/element.h"

#include "data/width.h"
#include "formats/hdf5/file/library.h"
#include "types/list.h"

#include <utf8proc.h>

ALWAYS_INLINE void pack_sized(char *restrict target, const char *restrict source, Records records, size_t size) {
    for (size_t i = 0; i < records.count; i++)
        memcpy(target + i * size, source + i * records.stride, size);
}

ALWAYS_INLINE void pack_placed(char *restrict target, const char *restrict source, Records records, size_t size) {
    if (records.stride == size) // spares a multiplication
#pragma GCC unroll 8
        for (size_t i = 0; i < records.count; i++)
            memcpy(target + i * size, source + records.places[i] * size, size);
    else
        for (size_t i = 0; i < records.count; i++)
            memcpy(target + i * size, source + records.places[i] * records.stride, size);
}

// Copies the element's items out of the records, end to end.
static void pack(char *target, const Element *element, Records records) {
    const char *source = records.data + element->offset;
    const size_t size = element->size * element->items;
    if (records.places) {
        WITH_ITEM_WIDTH(size, pack_placed, target, source, records)
        return;
    }
    if (size == records.stride) {
        memcpy(target, source, size * records.count);
        return;
    }
    switch (size) {
    case 1: pack_sized(target, source, records, 1); break;
    case 2: pack_sized(target, source, records, 2); break;
    case 4: pack_sized(target, source, records, 4); break;
    case 8: pack_sized(target, source, records, 8); break;
    default: pack_sized(target, source, records, size); break;
    }
}

static void swap_bytes(void *items, size_t size, size_t count) {
    for (uint16_t *item = items; size == sizeof *item && count > 0; count--, item++)
        *item = __builtin_bswap16(*item);
    for (uint32_t *item = items; size == sizeof *item && count > 0; count--, item++)
        *item = __builtin_bswap32(*item);
    for (uint64_t *item = items; size == sizeof *item && count > 0; count--, item++)
        *item = __builtin_bswap64(*item);
}

static void widen_halves(const uint16_t *halves, float *floats, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t magnitude = halves[i] & 0x7FFFU;
        const uint32_t rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15; // infinities and NaN keep a full exponent
        const uint32_t bits = (magnitude << 13) + (rebias << 23);
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        if (magnitude < 0x400)
            value = (float)magnitude * 0x1p-24F;
        floats[i] = halves[i] & 0x8000 ? -value : value;
    }
}

static uint64_t code_at(const Element *element, const void *items, size_t i) {
    switch (element->size) {
    case 1: return element->is_signed ? (uint64_t)((const int8_t *)items)[i] : ((const uint8_t *)items)[i];
    case 2: return element->is_signed ? (uint64_t)((const int16_t *)items)[i] : ((const uint16_t *)items)[i];
    case 4: return element->is_signed ? (uint64_t)((const int32_t *)items)[i] : ((const uint32_t *)items)[i];
    default: return ((const uint64_t *)items)[i];
    }
}

static const void *decode_converted(Context *ctx, const Element *element, Records records, Buffer *room) {
    const size_t count = records.count * element->items;
    if (!buffer_reserve(ctx, room, count * max_u64(element->size, kind_size(element->kind))))
        return NULL;
    pack(room->data, element, records);
    if (H5Tconvert(element->number_type, native_type(element->kind), count, room->data, NULL, H5P_DEFAULT) >= 0)
        return room->data;
    record_failure(ctx, STATUS_FAILED, "cannot convert stored numbers to %s: %s", kind_name(element->kind),
                   hdf5_error().text);
    return NULL;
}

static const void *decode_numbers(Context *ctx, const Element *element, Records records, Buffer *room) {
    const size_t count = records.count * element->items;
    const size_t size = element->form == FORM_LABEL ? sizeof(uint64_t) : kind_size(element->kind);
    const bool same_width = size == element->size;
    if (same_width && !element->swapped && !records.places && records.stride == size * element->items)
        return records.data;
    const size_t packed_at = same_width ? 0 : round_up(count * size, sizeof(uint64_t));
    if (!buffer_reserve(ctx, room, packed_at + count * element->size))
        return NULL;
    void *values = room->data;
    void *packed = room->data + packed_at;
    pack(packed, element, records);
    if (element->swapped)
        swap_bytes(packed, element->size, count);
    if (same_width)
        return values;
    if (element->form == FORM_HALF)
        widen_halves(packed, values, count);
    else if (element->form == FORM_LABEL)
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)values)[i] = code_at(element, packed, i);
    else // a bool wider than a byte
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)values)[i] = (uint8_t)min_u64(code_at(element, packed, i), UINT8_MAX);
    return values;
}

enum { WIDEST_UNBRANCHED = 128 };

// Files call strings null-terminated and then fill the whole width, so the terminator is never counted on.
// The lengths of padded strings vary, so this takes no branch on them. `width` is at least a word.
static inline size_t short_unpadded_size(const char *data, size_t width) {
    size_t last = 0; // the place of the last word that is not zero
    for (size_t next = sizeof(uint64_t); next < width; next += sizeof(uint64_t)) {
        const size_t at = min_u64(next, width - sizeof(uint64_t));
        last = max_u64(last, at & -(size_t)(load_little_endian(data + at) != 0));
    }
    const uint64_t word = load_little_endian(data + last);
    return (last + sizeof word - (size_t)__builtin_clzll(word | 1) / 8) & -(size_t)(word != 0);
}

// The same for a width of one to seven bytes, from loads that may overlap.
static inline size_t narrow_unpadded_size(const char *data, size_t width) {
    const unsigned char *bytes = (const unsigned char *)data;
    uint64_t word = 0;
    if (width < sizeof(uint32_t))
        word = bytes[0] | (uint64_t)bytes[width / 2] << width / 2 * 8 | (uint64_t)bytes[width - 1] << (width - 1) * 8;
    for (size_t i = 0; width >= sizeof(uint32_t) && i < 2; i++) {
        const size_t at = i * (width - sizeof(uint32_t));
        char half[sizeof word] = {0};
        memcpy(half, data + at, sizeof(uint32_t));
        word |= load_little_endian(half) << at * 8;
    }
    return sizeof word - 1 - ((size_t)__builtin_clzll(word << 8 | 1) / 8);
}

static inline Bytes fixed_text(const char *data, size_t size, H5T_str_t padding) {
    if (padding == H5T_STR_NULLTERM)
        return (Bytes){data, strnlen(data, size)};
    static const char zeros[sizeof(uint64_t)] = {0};
    while (size >= sizeof zeros && memcmp(data + size - sizeof zeros, zeros, sizeof zeros) == 0)
        size -= sizeof zeros;
    while (size > 0 && (data[size - 1] == '\0' || (padding == H5T_STR_SPACEPAD && data[size - 1] == ' ')))
        size--;
    return (Bytes){data, size};
}

// `element` is a copy, which the stores cannot change.
ALWAYS_INLINE void find_texts(Element element, Records records, const uint32_t *places, Bytes *texts) {
    const char *first = records.data + element.offset;
    for (size_t i = 0; i < records.count; i++) {
        const char *item = first + (places ? places[i] : i) * records.stride;
        if (element.form == FORM_FIXED_TEXT) {
            texts[i] = fixed_text(item, element.size, element.padding);
        } else {
            const char *text = NULL;
            memcpy(&text, item, sizeof text);
            texts[i] = bytes_of(text ? text : "");
        }
    }
}

typedef size_t Measure(const char *data, size_t width);

static inline size_t character_size(const char *data, size_t width) {
    return data[width - 1] != 0;
}

// narrow_unpadded_size() where a whole word can be read.
static inline size_t word_size(const char *data, size_t width) {
    const uint64_t word = (load_little_endian(data) << 1 | 1) << (63 - 8 * width);
    return width - (size_t)__builtin_clzll(word) / 8;
}

// short_unpadded_size() for one or two words.
static inline size_t two_word_size(const char *data, size_t width) {
    const uint64_t tail = load_little_endian(data + width - sizeof tail);
    const uint64_t word = tail ? tail : load_little_endian(data);
    return ((tail ? width : sizeof word) - (size_t)__builtin_clzll(word | 1) / 8) & -(size_t)(word != 0);
}

// For the records from `first` up to `end`.
ALWAYS_INLINE void measure_each(Records records, size_t first, size_t end, size_t width, Bytes *restrict texts,
                                Measure *measure) {
    if (records.places) {
#pragma GCC unroll 4
        for (size_t i = first; i < end; i++) {
            const char *item = records.data + records.places[i] * records.stride;
            texts[i] = (Bytes){item, measure(item, width)};
        }
        return;
    }
    const char *item = records.data + first * records.stride;
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++, item += records.stride)
        texts[i] = (Bytes){item, measure(item, width)};
}

// Whether every string fills its width, as codes and identifiers do. It gives up at the first few that do not.
static bool are_all_full(Records records, size_t width) {
    enum { RUN = 16 };
    const unsigned char *last = (const unsigned char *)records.data + width - 1;
    bool are_full = true;
    size_t i = 0;
    for (; are_full && i + RUN <= records.count; i += RUN) {
        uint32_t borrows = 0;
#pragma GCC unroll RUN
        for (size_t j = 0; j < RUN; j++, last += records.stride)
            borrows |= *last - 1U;
        are_full = borrows <= UINT8_MAX;
    }
    for (; are_full && i < records.count; i++, last += records.stride)
        are_full = *last != 0;
    return are_full;
}

// find_texts() for short strings as NumPy pads them. The records ascend, so all but the last few have a word after
// them.
VECTORISED static void find_padded_texts(Records records, size_t width, Bytes *texts) {
    const size_t followed = records.count - min_u64(records.count, sizeof(uint64_t));
    if (!records.places && are_all_full(records, width)) {
        const char *item = records.data;
        for (size_t i = 0; i < records.count; i++, item += records.stride)
            texts[i] = (Bytes){item, width};
    } else if (width == 1) {
        measure_each(records, 0, records.count, 1, texts, character_size);
    } else if (width < sizeof(uint64_t)) {
        measure_each(records, 0, followed, width, texts, word_size);
        measure_each(records, followed, records.count, width, texts, narrow_unpadded_size);
    } else if (width <= 2 * sizeof(uint64_t)) {
        measure_each(records, 0, records.count, width, texts, two_word_size);
    } else {
        measure_each(records, 0, records.count, width, texts, short_unpadded_size);
    }
}

static int32_t utf16_unit(const char *units, size_t index, bool swapped) {
    uint16_t unit = 0;
    memcpy(&unit, units + index * sizeof unit, sizeof unit);
    return swapped ? __builtin_bswap16(unit) : unit;
}

// Half a surrogate pair becomes the replacement character.
static Bytes utf16_text(const Element *element, const char *units, char *target) {
    enum { HIGH = 0xD800, LOW = 0xDC00, HALF = 0x400, PAIRED = 0x10000, REPLACEMENT = 0xFFFD };
    const size_t count = element->size / sizeof(uint16_t);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t code = utf16_unit(units, i, element->swapped);
        if (code >= HIGH && code < LOW + HALF) {
            const int32_t low = i + 1 < count ? utf16_unit(units, i + 1, element->swapped) : 0;
            const bool is_pair = code < LOW && low >= LOW && low < LOW + HALF;
            code = is_pair ? PAIRED + (code - HIGH) * HALF + low - LOW : REPLACEMENT;
            i += is_pair;
        }
        size += (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)target + size);
    }
    return (Bytes){target, size};
}

static void convert_texts(const Element *element, Records records, Bytes *texts) {
    char *next = (char *)(texts + records.count);
    for (size_t i = 0; i < records.count; next += texts[i++].size)
        texts[i] = utf16_text(
            element, records.data + element->offset + (records.places ? records.places[i] : i) * records.stride, next);
}

static const void *decode_texts(Context *ctx, const Element *element, Records records, Buffer *room) {
    const size_t converted = element->form == FORM_UTF16_TEXT ? element->size / sizeof(uint16_t) * UTF16_GROWTH : 0;
    if (!buffer_reserve(ctx, room, records.count * (sizeof(Bytes) + converted)))
        return NULL;
    Bytes *texts = (void *)room->data;
    if (element->form == FORM_UTF16_TEXT)
        convert_texts(element, records, texts);
    else if (element->form == FORM_FIXED_TEXT && element->padding == H5T_STR_NULLPAD && element->size > 0 &&
             element->size <= WIDEST_UNBRANCHED)
        find_padded_texts((Records){records.data + element->offset, records.stride, records.count, records.places},
                          element->size, texts);
    else if (records.places)
        find_texts(*element, records, records.places, texts);
    else
        find_texts(*element, records, NULL, texts);
    for (size_t i = 0; element->trims_blanks && i < records.count; i++)
        texts[i] = fixed_text(texts[i].data, texts[i].size, H5T_STR_SPACEPAD);
    return texts;
}

static hvl_t sequence_at(const Element *element, Records records, size_t i) {
    hvl_t sequence;
    memcpy(&sequence, records.data + element->offset + (records.places ? records.places[i] : i) * records.stride,
           sizeof sequence);
    return sequence;
}

static const void *decode_sequences(Context *ctx, const Element *element, Records records, Buffer *room) {
    const Element *item = element->item;
    size_t bytes = records.count * sizeof(Bytes);
    for (size_t i = 0; i < records.count; i++)
        bytes += list_room((List){.count = sequence_at(element, records, i).len}, item->kind);
    if (!buffer_reserve(ctx, room, bytes))
        return NULL;
    Bytes *lists = (void *)room->data;
    char *next = (char *)(lists + records.count);
    Buffer decoded = {0};
    for (size_t i = 0; i < records.count; next += lists[i++].size) {
        const hvl_t stored = sequence_at(element, records, i);
        const char *items =
            stored.len ? element_decode(ctx, item, (Records){stored.p, item->size, stored.len, NULL}, &decoded) : "";
        lists[i] = list_store((List){items, items ? stored.len : 0, NULL}, item->kind, next);
        for (size_t j = 0; items && item->kind == TYPE_BOOL && j < stored.len; j++)
            next[j] = (char)(next[j] != 0);
    }
    buffer_free(&decoded);
    return failed(ctx) ? NULL : lists;
}

const void *element_decode(Context *ctx, const Element *element, Records records, Buffer *room) {
    switch (element->form) {
    case FORM_CONVERTED: return decode_converted(ctx, element, records, room);
    case FORM_SEQUENCE: return decode_sequences(ctx, element, records, room);
    case FORM_FIXED_TEXT:
    case FORM_UTF16_TEXT:
    case FORM_VARIABLE_TEXT: return decode_texts(ctx, element, records, room);
    default: return decode_numbers(ctx, element, records, room);
    }
}
