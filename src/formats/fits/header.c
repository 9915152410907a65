// CFITSIO walks the units and parses their cards. The rows are then read without it, by formats/records.
#include "formats/fits/header.h"

#include "formats/fits/format.h"

#ifndef RELMR_HAVE_CFITSIO
const bool HAS_FITS = false;

bool fits_read_headers(const FileProbe *probe, FitsFile *file) {
    return fail(file->arena.ctx, STATUS_FAILED,
                "%s is a FITS file, and this relmr was built without CFITSIO; install that (Debian: libcfitsio-dev) "
                "and build again",
                probe->name);
}
#else
#include "table/files/read_at.h"
#include "types/number_read.h"

#include <fitsio.h>
#include <stdio.h>

const bool HAS_FITS = true;

enum { FITS_BLOCK_BYTES = 2880 };

typedef struct {
    const FileProbe *probe;
    FitsFile *file;
    fitsfile *library;
    int status; // once it is not 0, CFITSIO's calls do nothing
} HeaderWalk;

static bool refuse_unit(const HeaderWalk *walk, uint32_t number, const char *cause) {
    return fail(walk->file->arena.ctx, STATUS_FAILED, "cannot read %s, which is cut short or damaged: in HDU %u, %s",
                walk->probe->name, number, cause);
}

static bool check_status(const HeaderWalk *walk, uint32_t number) {
    char cause[FLEN_STATUS];
    fits_get_errstatus(walk->status, cause);
    fits_clear_errmsg();
    return walk->status == 0 || refuse_unit(walk, number, cause);
}

// It may go on in the next cards.
static void read_string(HeaderWalk *walk, int card, NamedValue *value) {
    Arena *arena = &walk->file->arena;
    char *text = NULL;
    int status = 0;
    (void)fits_movabs_key(walk->library, card, &status);
    (void)fits_read_key_longstr(walk->library, value->name, &text, NULL, &status);
    const Bytes copy = {text ? arena_copy(arena, text, strlen(text)) : "", text ? strlen(text) : 0};
    value->type = scalar_type(TYPE_STRING);
    value->items = arena_copy(arena, &copy, sizeof copy);
    value->problem = status != 0 ? "its string cannot be read" : NULL;
    (void)fits_free_memory(text, &(int){0});
}

// What is no number or truth, such as a complex number, stays as it is spelt.
static void read_unquoted(Arena *arena, const char *text, NamedValue *value) {
    const Number number = strchr(text, ',') ? (Number){0} : number_read(bytes_of(text), '.', false);
    union {
        uint8_t truth;
        uint64_t integer;
        double real;
        Bytes text;
    } item = {.text = {arena_copy(arena, text, strlen(text)), strlen(text)}};
    value->type = scalar_type(TYPE_STRING);
    if (strcmp(text, "T") == 0 || strcmp(text, "F") == 0) {
        value->type.kind = TYPE_BOOL;
        item.truth = text[0] == 'T';
    } else if (number.kind == NUMBER_INTEGER) {
        value->type.kind = number.integer > INT64_MAX ? TYPE_UINT64 : TYPE_INT64;
        item.integer = (uint64_t)number.integer;
    } else if (number.kind != NUMBER_NONE) {
        value->type.kind = TYPE_FLOAT64;
        item.real = number.real;
    }
    value->items = arena_copy(arena, &item, sizeof item);
}

// Comments have no value, and a card that cannot be parsed is left out like them.
static bool read_card(HeaderWalk *walk, int number, FitsUnit *unit) {
    Arena *arena = &walk->file->arena;
    char card[FLEN_CARD] = "";
    char name[FLEN_CARD] = "";
    char text[FLEN_CARD] = "";
    char comment[FLEN_CARD] = "";
    int status = 0;
    (void)fits_read_record(walk->library, number, card, &walk->status);
    (void)fits_get_keyname(card, name, &(int){0}, &status);
    (void)fits_parse_value(card, text, comment, &status);
    if (walk->status != 0 || status != 0 || !name[0] || (!text[0] && card[strlen("KEYWORD ")] != '='))
        return true;
    NamedValue value = {.name = arena_copy(arena, name, strlen(name)), .count = text[0] != '\0'};
    if (value.name && text[0] == '\'')
        read_string(walk, number, &value);
    else
        read_unquoted(arena, text, &value);
    return named_values_add(arena, &unit->keywords, value);
}

static int compare_keywords(const void *left, const void *right) {
    const NamedValue *a = *(const NamedValue *const *)left;
    const NamedValue *b = *(const NamedValue *const *)right;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a > b) - (a < b);
}

static bool read_keywords(HeaderWalk *walk, FitsUnit *unit) {
    int cards = 0;
    bool ok = true;
    (void)fits_get_hdrspace(walk->library, &cards, NULL, &walk->status);
    for (int number = 1; ok && number <= cards; number++) {
        reading_step(walk->file->arena.ctx);
        ok = read_card(walk, number, unit);
    }
    if (!ok || !(unit->by_name = ARENA_NEW(&walk->file->arena, const NamedValue *, unit->keywords.count)))
        return false;
    for (uint32_t i = 0; i < unit->keywords.count; i++)
        unit->by_name[i] = &unit->keywords.items[i];
    qsort((void *)unit->by_name, unit->keywords.count, sizeof(const NamedValue *), compare_keywords);
    return true;
}

// Sets `next` to where another unit may start. Some writers leave out the padding of the last.
static bool read_unit(HeaderWalk *walk, uint64_t *next) {
    FitsFile *file = walk->file;
    const uint32_t number = file->count;
    if (!(file->units = arena_grow(&file->arena, file->units, file->count, sizeof(FitsUnit))))
        return false;
    FitsUnit *unit = &file->units[file->count++];
    *unit = (FitsUnit){0};
    LONGLONG start = 0;
    LONGLONG end = 0;
    (void)fits_movabs_hdu(walk->library, (int)number + 1, NULL, &walk->status);
    (void)fits_get_hduaddrll(walk->library, NULL, &start, &end, &walk->status);
    if (!check_status(walk, number) || !read_keywords(walk, unit) || !check_status(walk, number))
        return false;
    unit->data_start = (uint64_t)start;
    *next = (uint64_t)end;
    return (start > 0 && end >= start && *next < walk->probe->size + FITS_BLOCK_BYTES) ||
           refuse_unit(walk, number, "the data goes on past the end of the file");
}

// Zeros or blanks may follow the last unit.
static bool has_unit_at(const FileProbe *probe, uint64_t offset) {
    char first[sizeof "XTENSION"] = "";
    const size_t size = offset < probe->size ? min_u64(sizeof first, probe->size - offset) : 0;
    bool is_blank = read_at(probe->descriptor, offset, first, size) == 0;
    for (size_t i = 0; i < size; i++)
        is_blank &= first[i] == '\0' || first[i] == ' ';
    return !is_blank;
}

bool fits_read_headers(const FileProbe *probe, FitsFile *file) {
    Context *ctx = file->arena.ctx;
    HeaderWalk walk = {.probe = probe, .file = file};
    // Even this call would take a name with a ~ or one that ends in .gz for more than a name.
    char name[32];
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", probe->descriptor);
    reading_begin(ctx, probe->name, probe->size);
    (void)fits_open_diskfile(&walk.library, name, READONLY, &walk.status);
    uint64_t next = 0;
    bool ok = check_status(&walk, 0);
    while (ok && (file->count == 0 || has_unit_at(probe, next)))
        ok = read_unit(&walk, &next);
    if (walk.library)
        (void)fits_close_file(walk.library, &(int){0});
    fits_clear_errmsg();
    reading_end(ctx);
    return ok;
}
#endif
