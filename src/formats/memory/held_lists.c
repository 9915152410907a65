#include "formats/memory/held_lists.h"

static uint64_t list_start(const HeldColumn *held, uint64_t row) {
    return offset_at(held->plain.values, held->holding, held->first_item + row);
}

static List plain_list(const HeldColumn *held, uint64_t row) {
    List list;
    memcpy(&list, held->plain.values + row * (held->plain.stride ? held->plain.stride : sizeof list), sizeof list);
    return list;
}

uint64_t held_list_count(const HeldColumn *held, uint64_t row) {
    if (is_missing(held->of_rows, row) || (held->plain.nulls && held->plain.nulls[row]))
        return 0;
    if (!held->items)
        return plain_list(held, row).count;
    const uint64_t end = list_start(held, row + 1);
    return end <= held->item_count && list_start(held, row) <= end ? end - list_start(held, row) : UINT64_MAX;
}

void held_list_room_free(HeldListRoom *room) {
    list_builder_free(&room->lists);
    buffer_free(&room->items);
    buffer_free(&room->nulls);
}

// The list is not empty.
static bool unpack_list(Context *ctx, const HeldColumn *held, TypeKind item, uint64_t row, HeldListRoom *room,
                        List *list) {
    if (!buffer_reserve(ctx, &room->items, list->count) || !buffer_reserve(ctx, &room->nulls, list->count))
        return false;
    const HeldColumn *items = held->items;
    const uint64_t first = items ? list_start(held, row) : 0;
    if (!items)
        *list = plain_list(held, row);
    else if (items->holding == HELD_PLAINLY)
        list->items = items->plain.values + first * kind_size(item);
    if (items && items->holding == HELD_AS_NOTHING) {
        const bool ok = buffer_reserve(ctx, &room->items, list->count * kind_size(item));
        list->items = ok ? memset(room->items.data, 0, list->count * kind_size(item)) : NULL;
        list->nulls = memset(room->nulls.data, 1, list->count);
        return ok;
    }
    for (size_t i = 0; item == TYPE_BOOL && (items || list->items) && i < list->count; i++)
        room->items.data[i] =
            (char)(items ? bit_at(items->plain.values, items->first_item + first + i) : list->items[i] != 0);
    for (size_t i = 0; items && items->of_items.bits && i < list->count; i++)
        room->nulls.data[i] = (char)is_missing(items->of_items, first + i);
    list->items = item == TYPE_BOOL && (items || list->items) ? room->items.data : list->items;
    list->nulls = items && items->of_items.bits ? (const uint8_t *)room->nulls.data : list->nulls;
    return true;
}

const Bytes *held_lists_unpack(Context *ctx, const char *owner, const Field *field, const HeldColumn *held,
                               uint64_t first, uint32_t rows, HeldListRoom *room) {
    const TypeKind item = field->type.item;
    list_builder_reset(&room->lists);
    for (uint64_t row = first; row < first + rows; row++) {
        List list = {.count = held_list_count(held, row)};
        const bool is_sound = !list_is_too_long(list.count, item) &&
                              (list.count == 0 || (unpack_list(ctx, held, item, row, room, &list) && list.items));
        if (!is_sound)
            record_failure(ctx, STATUS_FAILED,
                           "%s has a list in the field '%s' that is larger than the limit of 16 MiB, or whose items "
                           "are not there",
                           owner, field->name);
        if (!is_sound || !list_builder_add(ctx, &room->lists, list, item))
            return NULL;
    }
    return list_builder_finish(&room->lists);
}
