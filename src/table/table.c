// Joins pieces into one table: columns meet by name, and take a type that holds every piece's values.
//
// A piece that does not fit the others spoils only that column, which then carries the error for a query that needs
// it. Nothing here communicates, and all ranks start from the same survey, so all arrive at the same table.
#include "table/table.h"

#include "table/attributes.h"
#include "table/format.h"
#include "table/pieces.h"
#include "table/survey.h"
#include "types/number_text.h"
#include "types/scale.h"

#include <search.h>

typedef struct {
    Arena *arena;
    const ReadOptions *options;
    TablePieces *pieces;
    TableColumn *columns; // in the order in which the pieces first have them, and then the hidden ones
    uint32_t count;
    TypeRule **rules; // [column]: what --type says of a time or a column with a scale; else NULL
    bool has_rows;    // some piece has
    void *by_name;    // a tsearch() tree of Entry
} Assembly;

typedef struct {
    const char *name;
    uint32_t index;
} Entry;

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static const Entry *find_column(const Assembly *assembly, const char *name) {
    const Entry *const *found = tfind(&(Entry){.name = name}, &assembly->by_name, compare_entries);
    return found ? *found : NULL;
}

// Does nothing when the name is taken.
static bool declare_column(Assembly *assembly, const char *name, Type type, ColumnRole role) {
    if (find_column(assembly, name))
        return true;
    Arena *arena = assembly->arena;
    Entry *entry = ARENA_NEW(arena, Entry, 1);
    assembly->columns = arena_grow(arena, assembly->columns, assembly->count, sizeof(TableColumn));
    if (!entry || !assembly->columns)
        return false;
    *entry = (Entry){name, assembly->count};
    assembly->columns[assembly->count++] = (TableColumn){.field = {.name = name, .type = type}, .role = role};
    return tsearch(entry, &assembly->by_name, compare_entries) ||
           fail(arena->ctx, STATUS_FAILED, "out of memory, listing columns");
}

// The commonest length of the plain columns, or of the others where there are none. `lengths` is room for all.
static uint64_t usual_length(const PieceSchema *schema, const Piece *piece, uint64_t *lengths) {
    size_t count = 0;
    for (ColumnRole role = COLUMN_PLAIN; count == 0 && role <= COLUMN_NESTED; role++)
        for (uint32_t i = 0; i < schema->count; i++)
            if (schema_column(schema, i)->role == role && !schema_column(schema, i)->is_setting &&
                piece->lengths[i] != NO_LENGTH)
                lengths[count++] = piece->lengths[i];
    qsort(lengths, count, sizeof *lengths, compare_u64);
    uint64_t usual = 0;
    for (size_t i = 0, run = 0, longest_run = 0; i < count; i++) {
        run = i > 0 && lengths[i] == lengths[i - 1] ? run + 1 : 1;
        if (run >= longest_run) {
            longest_run = run;
            usual = lengths[i];
        }
    }
    return usual;
}

static bool measure_pieces(Assembly *assembly) {
    TablePieces *pieces = assembly->pieces;
    const Survey *survey = &pieces->survey;
    uint64_t widest = 0;
    for (uint32_t i = 0; i < survey->schema_count; i++)
        widest = max_u64(widest, survey->schemas[i].count);
    uint64_t *room = ARENA_NEW(assembly->arena, uint64_t, widest);
    pieces->usual_rows = ARENA_NEW(assembly->arena, uint64_t, survey->piece_count);
    if (!room || !pieces->usual_rows)
        return false;
    for (uint32_t i = 0; i < survey->piece_count; i++) {
        pieces->usual_rows[i] = usual_length(&survey->schemas[survey->pieces[i].schema], &survey->pieces[i], room);
        assembly->has_rows |= pieces->usual_rows[i] > 0;
    }
    return true;
}

// Writers give empty pieces placeholder columns and types, so those count only when no piece has rows.
static bool declare_columns(Assembly *assembly) {
    const Survey *survey = &assembly->pieces->survey;
    bool *declared = ARENA_NEW(assembly->arena, bool, survey->schema_count);
    for (uint32_t p = 0; declared && p < survey->piece_count; p++) {
        const Piece *piece = &survey->pieces[p];
        const PieceSchema *schema = &survey->schemas[piece->schema];
        const bool is_empty = assembly->has_rows && assembly->pieces->usual_rows[p] == 0;
        for (uint32_t i = 0; !declared[piece->schema] && i < schema->count; i++) {
            const PieceColumn *column = schema_column(schema, i);
            const bool counts =
                !is_empty || column->is_damaged || (piece->lengths[i] > 0 && piece->lengths[i] != NO_LENGTH);
            if (counts && !declare_column(assembly, column->name, column->type, column->role))
                return false;
        }
        declared[piece->schema] |= !is_empty;
    }
    return declared != NULL;
}

static bool declare_hidden(Assembly *assembly) {
    static const char *const names[] = {[HIDDEN_ROWID] = "rowid", [HIDDEN_FILE] = "_file", [HIDDEN_PATH] = "_path"};
    ColumnFacts *facts = ARENA_NEW(assembly->arena, ColumnFacts, assembly->count + COUNT_OF(names));
    assembly->pieces->facts = facts;
    const Piece *first = &assembly->pieces->survey.pieces[0];
    for (HiddenKind kind = HIDDEN_ROWID; facts && kind <= HIDDEN_PATH; kind++) {
        const bool is_text = kind != HIDDEN_ROWID;
        facts[assembly->count] = (ColumnFacts){
            .hidden = kind, .text_bytes = is_text ? strlen(kind == HIDDEN_FILE ? first->file : first->path) : 0};
        if (!declare_column(assembly, names[kind], scalar_type(is_text ? TYPE_STRING : TYPE_INT64), COLUMN_HIDDEN))
            return false;
    }
    return facts != NULL;
}

static bool locate_columns(Assembly *assembly) {
    TablePieces *pieces = assembly->pieces;
    pieces->positions = ARENA_NEW(assembly->arena, uint32_t *, pieces->survey.schema_count);
    for (uint32_t s = 0; pieces->positions && s < pieces->survey.schema_count; s++) {
        const PieceSchema *schema = &pieces->survey.schemas[s];
        uint32_t *positions = pieces->positions[s] = ARENA_NEW(assembly->arena, uint32_t, assembly->count);
        if (!positions)
            return false;
        for (uint32_t i = 0; i < assembly->count; i++)
            positions[i] = NO_POSITION;
        for (uint32_t i = schema->count; i > 0; i--) {
            const Entry *entry = find_column(assembly, schema_column(schema, i - 1)->name);
            if (entry)
                positions[entry->index] = i - 1;
        }
    }
    return pieces->positions != NULL;
}

static bool same_shape(const ColumnOrigin *a, const ColumnOrigin *b) {
    return a->dimensions == b->dimensions &&
           (a->dimensions == 0 || memcmp(a->shape, b->shape, a->dimensions * sizeof *a->shape) == 0);
}

static const char *piece_problem(Arena *arena, const char *name, const Piece *piece, const char *cause) {
    return arena_printf(arena, "cannot read the column \"%s\" of %s%s%s: %s", name, piece->file,
                        piece->path[0] ? ":" : "", piece->path, cause);
}

static const char *count_of(Type type) {
    return scale_is(type.scale, SCALE_COUNT) ? type.scale->count : NULL;
}

static const char *type_text(Arena *arena, Type type) {
    return arena_printf(arena, "%s%s%s", type_name(type).text, count_of(type) ? " that counts " : "",
                        count_of(type) ? count_of(type) : "");
}

static const char *mismatch(Arena *arena, const Field *field, Type other, const Piece *first) {
    const char *here = type_text(arena, other);
    const char *there = type_text(arena, field->type);
    const bool has_time = type_is_time(other) || type_is_time(field->type) || count_of(other) || count_of(field->type);
    return here && there ? arena_printf(arena, "it is %s there, but %s in %s%s%s%s", here, there, first->file,
                                        first->path[0] ? ":" : "", first->path,
                                        has_time ? "; --type gives a time as it is stored" : "")
                         : NULL;
}

// Returns why the piece's column does not fit those before it, the first of which was in `first`; or NULL.
static const char *widen(Arena *arena, Field *field, ColumnOrigin *origin, const PieceColumn *stored,
                         const Piece *first) {
    Type united;
    if (!type_unite(field->type, stored->type, &united) || count_of(field->type) != count_of(stored->type))
        return mismatch(arena, field, stored->type, first);
    if (!same_shape(origin, &stored->origin))
        return arena_printf(arena, "its arrays have another shape there than in %s:%s", first->file, first->path);
    field->type = united;
    attributes_narrow(arena, &origin->attributes, stored->origin.attributes,
                      count_of(united)                      ? SHARED_UNIT_AND_CALENDAR
                      : origin->unit && stored->origin.unit ? SHARED_UNIT
                                                            : SHARED_NOTHING);
    return NULL;
}

// After --same-unit A=B, A is spelt B. A unit may hold an = itself.
static const char *respelt(const ReadOptions *options, const char *unit) {
    for (uint32_t round = 0; unit && round < options->same_unit_count; round++)
        for (const char *const *rule = options->same_units; rule < options->same_units + options->same_unit_count;
             rule++)
            if (strncmp(*rule, unit, strlen(unit)) == 0 && (*rule)[strlen(unit)] == '=')
                unit = *rule + strlen(unit) + 1;
    return unit;
}

// Returns why a piece's unit is not the column's, which was first seen in `*source`; or NULL.
static const char *match_unit(const Assembly *assembly, ColumnOrigin *origin, const PieceColumn *stored,
                              const Piece *piece, const Piece **source) {
    const char *unit = respelt(assembly->options, stored->origin.unit);
    if (unit && !*source) {
        origin->unit = unit;
        *source = piece;
    }
    if (!unit || strcmp(unit, origin->unit) == 0)
        return NULL;
    return arena_printf(assembly->arena,
                        "its unit is '%s' there, but '%s' in %s:%s; read the pieces as separate tables and convert "
                        "one, or if those are two spellings of one unit, add --same-unit '%s=%s'",
                        unit, origin->unit, (*source)->file, (*source)->path, unit, origin->unit);
}

static void measure_column(const TablePieces *pieces, uint32_t index) {
    ColumnFacts *facts = &pieces->facts[index];
    bool has_length = false;
    for (uint32_t p = 0; p < pieces->survey.piece_count; p++) {
        const Piece *piece = &pieces->survey.pieces[p];
        const uint32_t position = pieces->positions[piece->schema][index];
        const uint64_t length = piece_length(pieces, p, index);
        has_length |= position != NO_POSITION &&
                      (piece->lengths[position] != NO_LENGTH || piece_column(pieces, p, index)->is_damaged);
        facts->is_setting |= position != NO_POSITION && piece_column(pieces, p, index)->is_setting;
        facts->rows += length;
        facts->length_print = (facts->length_print ^ facts->length_print >> 29 ^ length) * 0x9E3779B97F4A7C15U;
    }
    facts->rows = has_length ? facts->rows : NO_LENGTH;
}

// Pieces that count in different units must not then pass for one.
static void take_as_stored(Arena *arena, const TypeRule *rule, PieceColumn *column) {
    const Type stored = column->type;
    const TypeKind kind = rule->column ? rule->type.kind : stored.kind;
    if (!column->origin.unit)
        column->origin.unit = type_is_time(stored) ? type_text(arena, type_of_item(stored)) : count_of(stored);
    if (kind != stored.kind && (stored.kind == TYPE_STRING || (kind == TYPE_STRING && stored.length > 0)))
        column->problem = arena_printf(arena, "--type asks for %s, but it is stored as %s", kind_name(kind),
                                       type_name(plain_type(stored.kind, stored.length)).text);
    if (kind != stored.kind && kind == TYPE_STRING)
        column->text_bytes = NUMBER_TEXT_BYTES / 2;
    column->type = plain_type(kind, stored.length);
}

// A piece's column as the table gives it.
static PieceColumn as_given(const Assembly *assembly, uint32_t index, const PieceColumn *stored) {
    PieceColumn column = *stored;
    const TypeRule *rule = assembly->rules[index];
    if (!column_has_stored_form(stored) || stored->problem)
        return column;
    if (rule && !type_is_time(rule->type)) {
        take_as_stored(assembly->arena, rule, &column);
        return column;
    }
    if (column_is_coded(stored)) {
        column.coding.is_far = assembly->pieces->facts[index].is_far;
        column.type = time_coding_type(&column.coding, stored->type);
        column.nullable |= stored->coding.has_nulls;
    }
    if (type_is_time(column.type) || count_of(column.type))
        column.origin.unit = NULL;
    // Only strings can be ordered by labels, so numbers and times with such a scale are spelt out.
    if (scale_is(column.type.scale, SCALE_LABELS) && column.type.kind != TYPE_STRING) {
        column.type = (Type){.kind = TYPE_STRING, .scale = column.type.scale};
        column.text_bytes = NUMBER_TEXT_BYTES / 2;
    }
    return column;
}

// What they say of the stored numbers is not true of the times.
static void drop_storage_attributes(Arena *arena, ColumnOrigin *origin) {
    static const char *const names[] = {"[Uu]nit",    "[Uu]nits",     "UNITS",         "units_metadata", "unitSI",
                                        "calendar",   "time_origin",  "dtype",         "valid_range",    "valid_min",
                                        "valid_max",  "actual_range", "actual_min",    "actual_max",     "data_min",
                                        "data_max",   "scale_factor", "missing_value", "add_offset",     "_Unsigned",
                                        "resolution", "C_format",     "FORTRAN_format"};
    origin->attributes = attributes_without(arena, origin->attributes, names, COUNT_OF(names));
}

static bool unite_column(Assembly *assembly, uint32_t index) {
    Arena *arena = assembly->arena;
    const TablePieces *pieces = assembly->pieces;
    TableColumn *column = &assembly->columns[index];
    ColumnFacts *facts = &pieces->facts[index];
    ColumnOrigin *origin = ARENA_NEW(arena, ColumnOrigin, 1);
    column->field.origin = origin;
    measure_column(pieces, index);
    const bool all_count = facts->rows == 0 || facts->rows == NO_LENGTH;
    const Piece *first = NULL;
    const Piece *first_with_unit = NULL;
    const PieceColumn *previous = NULL;
    for (uint32_t p = 0; origin && !column->problem && p < pieces->survey.piece_count; p++) {
        const Piece *piece = &pieces->survey.pieces[p];
        const PieceColumn *stored = piece_column(pieces, p, index);
        if (stored ? stored == previous || (!all_count && !stored->is_damaged && piece_length(pieces, p, index) == 0)
                   : all_count || pieces->usual_rows[p] == 0)
            continue;
        const PieceColumn given =
            stored ? as_given(assembly, index, stored)
                   : (PieceColumn){.problem = "other pieces of the table have it, but this one does not"};
        const char *cause = given.problem;
        if (stored && !first) {
            first = piece;
            column->field.type = given.type;
            *origin = given.origin;
        } else if (!cause) {
            cause = widen(arena, &column->field, origin, &given, first);
        }
        cause = cause ? cause : match_unit(assembly, origin, &given, piece, &first_with_unit);
        if (cause) {
            facts->cause = cause;
            column->problem = piece_problem(arena, column->field.name, piece, cause);
        } else {
            column->field.nullable |= given.nullable;
            column->resists_sampling |= given.resists_sampling;
            column->is_costly |= given.is_costly;
            column->from_text |= piece->format->is_textual;
            column->is_recoded |= column_is_coded(&given) || assembly->rules[index];
            facts->note = facts->note ? facts->note : given.note;
            facts->text_bytes = max_u64(facts->text_bytes, given.text_bytes);
        }
        previous = stored;
    }
    if (origin && type_is_time(column->field.type))
        drop_storage_attributes(arena, origin);
    return !failed(arena->ctx);
}

// Finds the far times, and the rules of --type that concern a format which does not apply them itself.
static bool find_stored_forms(Assembly *assembly) {
    const TablePieces *pieces = assembly->pieces;
    const char **names = ARENA_NEW(assembly->arena, const char *, assembly->count);
    assembly->rules = ARENA_NEW(assembly->arena, TypeRule *, assembly->count);
    if (!names || !assembly->rules)
        return false;
    for (uint32_t s = 0; s < pieces->survey.schema_count; s++) {
        const PieceSchema *schema = &pieces->survey.schemas[s];
        for (uint32_t i = 0; i < assembly->count; i++) {
            const uint32_t position = pieces->positions[s][i];
            const PieceColumn *stored = position == NO_POSITION ? NULL : schema_column(schema, position);
            if (stored && column_has_stored_form(stored) && !schema->format->is_textual) {
                names[i] = stored->name;
                pieces->facts[i].is_far |= stored->coding.is_far;
            }
        }
    }
    if (!type_rules_choose(assembly->arena->ctx, assembly->options->type_rules, names, assembly->count,
                           assembly->rules))
        return false;
    for (uint32_t i = 0; i < assembly->count; i++)
        assembly->rules[i] = names[i] ? assembly->rules[i] : NULL;
    return true;
}

static bool apply_null_rules(Assembly *assembly, const ReadOptions *options) {
    NullValues *values = ARENA_NEW(assembly->arena, NullValues, assembly->count);
    if (!values || !null_rules_apply(assembly->arena, options, assembly->columns, assembly->count, values))
        return false;
    for (uint32_t i = 0; i < assembly->count; i++) {
        assembly->pieces->facts[i].null_values = values[i];
        assembly->columns[i].field.nullable |= values[i].count > 0;
    }
    return true;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static uint32_t keep_distinct(const char **texts, uint32_t count) {
    if (count > 1)
        qsort(texts, count, sizeof *texts, compare_texts);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (kept == 0 || strcmp(texts[kept - 1], texts[i]) != 0)
            texts[kept++] = texts[i];
    return kept;
}

const Table *table_assemble(Arena *arena, const char *reference, const Survey *survey, const ReadOptions *options) {
    Table *table = ARENA_NEW(arena, Table, 1);
    Assembly assembly = {.arena = arena, .options = options, .pieces = ARENA_NEW(arena, TablePieces, 1)};
    if (!table || !assembly.pieces)
        return NULL;
    assembly.pieces->survey = *survey;
    assembly.pieces->star_warned = ARENA_NEW(arena, bool, LEFT_OUT_REASONS);
    bool ok = assembly.pieces->star_warned && measure_pieces(&assembly) && declare_columns(&assembly) &&
              declare_hidden(&assembly) && locate_columns(&assembly) && find_stored_forms(&assembly);
    tdestroy(assembly.by_name, leave_to_arena);
    for (uint32_t i = 0; ok && i < assembly.count; i++)
        ok = assembly.columns[i].role == COLUMN_HIDDEN || unite_column(&assembly, i);
    if (!ok || !apply_null_rules(&assembly, options))
        return NULL;
    *table = (Table){.reference = arena_copy(arena, reference, strlen(reference)),
                     .columns = assembly.columns,
                     .column_count = assembly.count,
                     .files = survey->files,
                     .file_count = keep_distinct(survey->files, survey->file_count),
                     .pieces = assembly.pieces};
    table->list = table->reference && reference[0] == '@' ? table->reference + 1 : NULL;
    table->rank_starts = survey->pieces->rank_starts;
    for (uint32_t p = 0; p < survey->piece_count; p++)
        table->resists_sampling |= survey->pieces[p].resists_sampling;
    return table->reference ? table : NULL;
}

static void warn_about_pieces(Context *ctx, const char *reference, const Survey *survey) {
    warn_of_skipped(ctx, survey->skipped_files.first, survey->skipped_files.count, "file", "table");
    warn_of_skipped(ctx, survey->skipped_groups.first, survey->skipped_groups.count, "group", "table");
    for (uint32_t i = 0; i < survey->schema_count; i++) {
        if (survey->schemas[i].warning) {
            warning(ctx, "%s: %s", reference, survey->schemas[i].warning);
            break;
        }
    }
}

const Table *table_open(Arena *arena, const char *reference, const ReadOptions *options) {
    Survey survey;
    const InputFormat *holder = format_holding(arena->ctx, options, reference);
    if (holder ? !holder->survey_held(arena, reference, options, &survey)
               : !survey_reference(arena, reference, options, &survey) || !formats_settle(arena, options, &survey))
        return NULL;
    warn_about_pieces(arena->ctx, reference, &survey);
    return table_assemble(arena, reference, &survey, options);
}
