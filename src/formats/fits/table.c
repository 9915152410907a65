// Sections 7.2 and 7.3 of the standard. A keyword that is wrong spoils only its column, unless the places of the other
// columns depend on it.
#include "formats/fits/table.h"

#include "base/limits.h"
#include "formats/conventions/numbers.h"
#include "formats/records/column.h"
#include "table/unique_names.h"
#include "types/convert.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>

enum { MOST_FIELDS = 999, MOST_DIMENSIONS = 31, MOST_STRINGS = 256 };

typedef struct {
    char letter;
    FieldCoding coding;
    TypeKind kind;
    uint32_t parts; // a complex number has two
} FieldType;

static const FieldType TYPES[] = {
    {'L', FIELD_LOGICALS, TYPE_BOOL, 1},     {'X', FIELD_BITS, TYPE_BOOL, 1},
    {'A', FIELD_CHARACTERS, TYPE_STRING, 1}, {'B', FIELD_NUMBERS, TYPE_UINT8, 1},
    {'I', FIELD_NUMBERS, TYPE_INT16, 1},     {'J', FIELD_NUMBERS, TYPE_INT32, 1},
    {'K', FIELD_NUMBERS, TYPE_INT64, 1},     {'E', FIELD_NUMBERS, TYPE_FLOAT32, 1},
    {'D', FIELD_NUMBERS, TYPE_FLOAT64, 1},   {'C', FIELD_NUMBERS, TYPE_FLOAT32, 2},
    {'M', FIELD_NUMBERS, TYPE_FLOAT64, 2},
};

typedef struct {
    PieceDescription *description;
    Arena *arena;
    const FitsUnit *unit;
    uint64_t row_bytes;
    RecordColumn *columns;
    uint64_t *offsets; // of each column, in a row
    uint32_t count;
} TableBuilder;

static bool is_kind(const FitsUnit *unit, const char *kind) {
    const char *text = keyword_text(unit, "XTENSION", 0);
    return text && strcmp(text, kind) == 0;
}

bool fits_unit_is_table(const FitsUnit *unit) {
    return is_kind(unit, "TABLE") ||
           ((is_kind(unit, "BINTABLE") || is_kind(unit, "A3DTABLE")) && !keyword_is_true(unit, "ZIMAGE"));
}

static bool refuse_keyword(const TableBuilder *builder, const char *stem, uint32_t number) {
    return fail(builder->arena->ctx, STATUS_FAILED,
                "cannot read %s:%s, which is damaged: its keyword %s%.0u is missing, or does not fit the table",
                builder->description->file->name, builder->description->path, stem, number);
}

// 0 where there are no digits, and far too much where there are too many.
static uint64_t take_digits(const char **text) {
    uint64_t number = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        number = min_u64(number * 10 + (uint64_t)(**text - '0'), (uint64_t)1 << 56);
    return number;
}

static bool add_column(TableBuilder *builder, RecordColumn column, uint64_t offset) {
    builder->columns = arena_grow(builder->arena, builder->columns, builder->count, sizeof column);
    builder->offsets = arena_grow(builder->arena, builder->offsets, builder->count, sizeof offset);
    if (!builder->columns || !builder->offsets || !column.common.name)
        return false;
    if (column.width > LIMIT_VALUE_BYTES || type_size(column.common.type) > LIMIT_VALUE_BYTES)
        column.common.problem = "each of its values is larger than the limit of 16 MiB";
    column.common.nullable = !type_is_list(column.common.type) &&
                             (column.nan_is_null || column.nul_is_null || packing_has_nulls(&column.packing) ||
                              column.coding == FIELD_LOGICALS || column.coding == FIELD_NUMERAL);
    column.common.text_bytes = column.common.type.kind == TYPE_STRING ? column.width : 0;
    builder->columns[builder->count] = column;
    builder->offsets[builder->count++] = offset;
    return true;
}

static RecordColumn named_column(const TableBuilder *builder, uint32_t field) {
    const char *name = keyword_text(builder->unit, "TTYPE", field);
    const char *unit = keyword_text(builder->unit, "TUNIT", field);
    return (RecordColumn){.common = {.name = name && *name ? name : arena_printf(builder->arena, "col%u", field),
                                     .origin.unit = unit && *unit ? unit : NULL}};
}

static bool read_real(const FitsUnit *unit, const char *stem, uint32_t field, double *real) {
    const NamedValue *value = find_keyword(unit, stem, field);
    return !value || (kind_is_number(value->type.kind) &&
                      convert_exactly(value->type.kind, value->items, TYPE_FLOAT64, real, &(uint8_t){0}, 1));
}

// Returns the kind of the values. An offset of half the range is how FITS stores the other signedness.
static TypeKind take_scaling(const TableBuilder *builder, uint32_t field, RecordColumn *column) {
    const TypeKind kind = column->kind;
    double scale = 1;
    double zero = 0;
    if (!kind_is_number(kind))
        return kind;
    if (!read_real(builder->unit, "TSCAL", field, &scale) || !read_real(builder->unit, "TZERO", field, &zero))
        column->common.problem = "its TSCAL or TZERO is no float64";
    if (scale == 1 && zero == 0)
        return kind;
    const double half = ldexp(kind == TYPE_UINT8 ? -1 : 1, (int)kind_size(kind) * CHAR_BIT - 1);
    column->flips_sign = column->coding == FIELD_NUMBERS && kind_is_integer(kind) && scale == 1 && zero == half;
    if (column->flips_sign)
        return kind == TYPE_UINT8 ? TYPE_INT8 : unsigned_kind(kind);
    column->common.note = arena_printf(builder->arena, "unpacked from %s", kind_name(kind));
    column->packing.product_kind = TYPE_FLOAT64;
    column->packing.scale = scale;
    column->packing.offset = zero;
    return TYPE_FLOAT64;
}

// TNULL is a stored number. One that only the unsigned values can hold must mean such a value, as some writers have it.
static void take_null(const TableBuilder *builder, uint32_t field, TypeKind value_kind, RecordColumn *column) {
    const NamedValue *null = kind_is_integer(column->kind) ? find_keyword(builder->unit, "TNULL", field) : NULL;
    int128 number = 0;
    uint64_t bits = 0;
    if (!null || !kind_is_number(null->type.kind) ||
        !convert_exactly(null->type.kind, null->items, TYPE_INT128, &number, &(uint8_t){0}, 1))
        return;
    if (column->flips_sign && !convert_exactly(TYPE_INT128, &number, column->kind, &bits, &(uint8_t){0}, 1))
        number -= value_kind == TYPE_INT8 ? INT8_MIN : (int128)1 << (kind_size(value_kind) * CHAR_BIT - 1);
    packing_add_missing(builder->arena, (Attribute){.kind = TYPE_INT128, .count = 1, .values = &number}, column->kind,
                        &column->packing);
}

// Of TDIM, with the fastest axis first. Returns how many there are, or 0 where it is absent or has too many items.
static uint32_t read_dimensions(const TableBuilder *builder, uint32_t field, uint64_t most, uint64_t *extents) {
    const char *text = keyword_text(builder->unit, "TDIM", field);
    uint32_t count = 0;
    uint128 items = 1;
    for (char mark = '('; text && *(text += strspn(text, " ")) == mark && count < MOST_DIMENSIONS - 1 && items <= most;
         mark = ',') {
        text += 1 + strspn(text + 1, " ");
        items *= extents[count++] = take_digits(&text);
    }
    return text && *text == ')' && items > 0 && items <= most ? count : 0;
}

// An array of strings is a column for each.
static bool add_strings(TableBuilder *builder, uint32_t field, RecordColumn column, uint64_t offset, uint64_t each) {
    uint64_t extents[MOST_DIMENSIONS];
    const uint32_t dimensions = read_dimensions(builder, field, column.width, extents);
    uint64_t count = each > 0 && each <= column.width ? column.width / each : 1;
    column.width = dimensions > 0 ? extents[0] : count > 1 ? each : column.width;
    for (uint32_t i = 0; i < dimensions; i++)
        count = i == 0 ? 1 : count * extents[i];
    column.common.type = scalar_type(TYPE_STRING);
    column.nul_is_null = true;
    column.common.problem = count > MOST_STRINGS ? "it is an array of more than 256 strings" : NULL;
    if (count == 1 || count > MOST_STRINGS)
        return add_column(builder, column, offset);
    const char *name = column.common.name;
    bool ok = name != NULL;
    for (uint64_t i = 0; ok && i < count; i++) {
        column.common.name = arena_printf(builder->arena, "%s_%u", name, (unsigned)i);
        ok = add_column(builder, column, offset + i * column.width);
    }
    return ok;
}

static void take_shape(const TableBuilder *builder, uint32_t field, uint64_t repeat, TypeKind kind,
                       RecordColumn *column) {
    uint64_t extents[MOST_DIMENSIONS];
    uint32_t dimensions = read_dimensions(builder, field, repeat, extents);
    uint64_t *shape = ARENA_NEW(builder->arena, uint64_t, MOST_DIMENSIONS);
    if (dimensions == 0 && repeat > 1)
        extents[dimensions++] = repeat;
    uint64_t items = column->parts;
    for (uint32_t i = 0; shape && i < dimensions; i++)
        items *= shape[i] = extents[dimensions - 1 - i];
    if (shape && column->parts > 1)
        shape[dimensions++] = column->parts;
    column->common.type = plain_type(kind, items > 1 ? (uint32_t)min_u64(items, UINT32_MAX) : 0);
    column->common.origin.dimensions = items > 1 && dimensions > 1 ? dimensions : 0;
    column->common.origin.shape = shape;
}

// TFORM is a repeat, a letter, and for an array in the heap another letter. Moves `offset` past the field.
static bool add_binary_field(TableBuilder *builder, uint32_t field, const char *form, uint64_t *offset) {
    const uint64_t repeat = isdigit((unsigned char)*form) ? take_digits(&form) : 1;
    const int mark = toupper((unsigned char)*form);
    RecordColumn column = named_column(builder, field);
    column.descriptor_half = mark == 'P' ? sizeof(uint32_t) : mark == 'Q' ? sizeof(uint64_t) : 0;
    form += column.descriptor_half > 0;
    const FieldType *type = TYPES;
    while (type < TYPES + COUNT_OF(TYPES) && type->letter != toupper((unsigned char)*form))
        type++;
    if (type == TYPES + COUNT_OF(TYPES) || (column.descriptor_half && repeat > 1))
        return refuse_keyword(builder, "TFORM", field);
    column.coding = type->coding;
    column.kind = type->kind;
    column.parts = type->parts;
    column.nan_is_null = kind_is_float(type->kind);
    column.width = column.descriptor_half ? repeat * 2 * column.descriptor_half
                   : type->coding == FIELD_BITS
                       ? (repeat + CHAR_BIT - 1) / CHAR_BIT
                       : repeat * type->parts * (type->coding == FIELD_NUMBERS ? kind_size(type->kind) : 1);
    const uint64_t start = *offset;
    *offset += column.width;
    if (*offset > builder->row_bytes)
        return refuse_keyword(builder, "TFORM", field);
    if (repeat == 0)
        return true;
    form++;
    if (type->coding == FIELD_CHARACTERS && !column.descriptor_half)
        return add_strings(builder, field, column, start, take_digits(&form));
    const TypeKind kind = take_scaling(builder, field, &column);
    take_null(builder, field, kind, &column);
    if (column.descriptor_half)
        column.common.type = kind == TYPE_STRING ? scalar_type(kind) : list_type(kind);
    else
        take_shape(builder, field, repeat, kind, &column);
    return add_column(builder, column, start);
}

// TFORM is Aw, Iw, Fw.d, Ew.d or Dw.d.
static bool add_ascii_field(TableBuilder *builder, uint32_t field, const char *form) {
    RecordColumn column = named_column(builder, field);
    const int letter = toupper((unsigned char)*form);
    const int64_t start = keyword_count(builder->unit, "TBCOL", field, -1);
    if (!letter || !strchr("AIFED", letter))
        return refuse_keyword(builder, "TFORM", field);
    form++;
    column.width = take_digits(&form);
    form += *form == '.';
    column.decimals = (uint32_t)min_u64(take_digits(&form), SHRT_MAX);
    if (column.width == 0 || start < 1 || (uint64_t)start - 1 + column.width > builder->row_bytes)
        return refuse_keyword(builder, column.width ? "TBCOL" : "TFORM", field);
    column.coding = letter == 'A' ? FIELD_CHARACTERS : FIELD_NUMERAL;
    column.kind = letter == 'A' ? TYPE_STRING : letter == 'I' ? TYPE_INT64 : TYPE_FLOAT64;
    column.common.type = scalar_type(take_scaling(builder, field, &column));
    const NamedValue *null = find_keyword(builder->unit, "TNULL", field);
    const char *text = null && null->type.kind == TYPE_INT64
                           ? arena_printf(builder->arena, "%lld", (long long)*(const int64_t *)null->items)
                           : keyword_text(builder->unit, "TNULL", field);
    column.packing.missing = text ? bytes_of(*text ? text : " ") : (Bytes){0};
    return add_column(builder, column, (uint64_t)start - 1);
}

static bool add_fields(TableBuilder *builder) {
    const bool is_ascii = is_kind(builder->unit, "TABLE");
    const int64_t fields = keyword_count(builder->unit, "TFIELDS", 0, -1);
    uint64_t offset = 0;
    bool ok = (fields >= 0 && fields <= MOST_FIELDS) || refuse_keyword(builder, "TFIELDS", 0);
    for (uint32_t field = 1; ok && field <= fields; field++) {
        const char *form = keyword_text(builder->unit, "TFORM", field);
        form = form ? form + strspn(form, " ") : "";
        ok = is_ascii ? add_ascii_field(builder, field, form) : add_binary_field(builder, field, form, &offset);
    }
    return ok && (is_ascii || offset == builder->row_bytes || refuse_keyword(builder, "NAXIS", 1));
}

static bool hand_over(const TableBuilder *builder, uint64_t rows) {
    PieceDescription *description = builder->description;
    RecordPlaces *places = description->detail = record_places_create(builder->arena, builder->count);
    uint64_t *lengths = ARENA_NEW(builder->arena, uint64_t, builder->count);
    const char **names = ARENA_NEW(builder->arena, const char *, builder->count);
    for (uint32_t i = 0; names && i < builder->count; i++)
        names[i] = builder->columns[i].common.name;
    if (!places || !lengths || !names || !make_names_unique(builder->arena, names, builder->count))
        return false;
    for (uint32_t i = 0; i < builder->count; i++) {
        builder->columns[i].common.name = names[i];
        lengths[i] = rows;
        record_places_add(places, &builder->columns[i], builder->unit->data_start + builder->offsets[i],
                          builder->row_bytes);
    }
    description->lengths = lengths;
    description->schema =
        (PieceSchema){.layout = is_kind(builder->unit, "TABLE") ? "FITS ASCII table" : "FITS binary table",
                      .columns = builder->columns,
                      .column_size = sizeof(RecordColumn),
                      .count = builder->count};
    return true;
}

bool fits_describe_table(PieceDescription *description, const FitsUnit *unit) {
    Context *ctx = description->arena->ctx;
    const char *name = description->file->name;
    if (keyword_is_true(unit, "ZTABLE"))
        return fail(ctx, STATUS_FAILED,
                    "%s:%s is a compressed table, which relmr does not read; unpack it with funpack", name,
                    description->path);
    const int64_t row_bytes = keyword_count(unit, "NAXIS", 1, -1);
    const int64_t rows = keyword_count(unit, "NAXIS", 2, -1);
    const int64_t rest = keyword_count(unit, "PCOUNT", 0, 0);
    TableBuilder builder = {
        .description = description, .arena = description->arena, .unit = unit, .row_bytes = (uint64_t)row_bytes};
    if (row_bytes < 0 || rows < 0 || rest < 0)
        return refuse_keyword(&builder, rest < 0 ? "PCOUNT" : "NAXIS", rest < 0 ? 0 : row_bytes < 0 ? 1 : 2);
    if (unit->data_start + (int128)row_bytes * rows + rest > description->file->stamp.size)
        return fail(ctx, STATUS_FAILED,
                    "cannot read %s, which is cut short or damaged: the table %s goes on past the end of the file",
                    name, description->path);
    const int64_t heap = keyword_count(unit, "THEAP", 0, row_bytes * rows);
    if (rest > 0 && (heap < row_bytes * rows || heap > row_bytes * rows + rest))
        return refuse_keyword(&builder, "THEAP", 0);
    if (!add_fields(&builder) || !hand_over(&builder, (uint64_t)rows))
        return false;
    RecordPlaces *places = description->detail;
    places->heap_end = unit->data_start + (uint64_t)(row_bytes * rows + rest);
    places->heap_start = rest > 0 ? unit->data_start + (uint64_t)heap : places->heap_end;
    return true;
}
