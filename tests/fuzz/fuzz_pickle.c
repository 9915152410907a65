// A libFuzzer target: any bytes, as a pickled array, give the same items and the same outcome whether they are parsed
// at once or come a byte at a time. As an attribute's pickle, they are parsed or not.
#include "formats/hdf5/pickle/object_array.h"
#include "formats/hdf5/pickle/pickle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { ROOM = 64 << 20 };

static bool are_equal(Object a, Object b) {
    if (a.kind != b.kind || strcmp(object_name(a).text, object_name(b).text) != 0)
        return false;
    const bool has_text = a.kind == OBJECT_TEXT || a.kind == OBJECT_OTHER || a.kind == OBJECT_GLOBAL;
    return has_text ? bytes_compare(object_text(a), object_text(b)) == 0 : a.integer == b.integer;
}

static void check_array(Context *ctx, Bytes pickle) {
    uint64_t rooms[] = {ROOM, ROOM};
    ObjectArray whole = {.bytes = pickle, .size = pickle.size, .room = &rooms[0], .texts.ctx = ctx};
    ObjectArray parts = {.bytes = {pickle.data, 0}, .size = pickle.size, .room = &rooms[1], .texts.ctx = ctx};
    const Parsed outcome = object_array_parse(&whole, 0, UINT64_MAX);
    Parsed parsed = PARSED_ENOUGH;
    for (uint64_t item = 0; outcome != PARSED_NO_ROOM && parsed == PARSED_ENOUGH; item++) {
        while ((parsed = object_array_parse(&parts, item, item + 1)) == PARSED_ALL_AT_HAND)
            parts.bytes.size++;
        if (parsed != PARSED_ENOUGH || item == parts.item_count)
            break;
        if (item >= whole.item_count || !are_equal(*object_array_item(&parts, item), *object_array_item(&whole, item)))
            abort();
    }
    if (outcome != PARSED_NO_ROOM && (parsed != outcome || parts.item_count != whole.item_count))
        abort();
    object_array_free(&whole);
    object_array_free(&parts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    const Bytes pickle = {(const char *)data, size};
    check_array(&ctx, pickle);
    const Pickle *attribute = pickle_parse(&arena, pickle);
    (void)pickle_scalar_name(&arena, attribute);
    (void)pickle_scalar_name(&arena, pickle_item(attribute, 0));
    (void)pickle_find(attribute, "index");
    if (failed(&ctx))
        abort();
    arena_free(&arena);
    context_free(&ctx);
    return 0;
}
