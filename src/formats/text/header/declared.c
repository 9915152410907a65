// Files that describe themselves: ECSV, IPAC and VCF by their first lines, and BED by its name.
#include "formats/text/header/steps.h"

#include <strings.h>
#include <yaml.h>

static bool line_starts(const HeaderReader *reader, const char *text) {
    return bytes_start_with(reader->line, bytes_of(text));
}

static bool refuse(const HeaderReader *reader, const char *cause) {
    return refuse_line(reader, reader->file.at, "%s", cause);
}

// The fields of the line at hand. The first such line names the columns, and any later one must be as wide.
static const TextField *split_line(HeaderReader *reader, const Dialect *dialect) {
    TextHeader *header = reader->header;
    char *line = reader->file.at;
    Record record = {.capacity = (uint32_t)min_u64(reader->line.size + 1, TEXT_MOST_FIELDS)};
    if (!(record.fields = ARENA_NEW(reader->scratch, TextField, record.capacity)))
        return NULL;
    const bool is_split = record_split(dialect, line, line + reader->line.size, true, &record) == RECORD_FIELDS;
    if (!is_split || record.width > record.capacity || (header->width && record.width != header->width)) {
        (void)refuse(reader, "this line of the header does not have one field for each column, of at most 65,536");
        return NULL;
    }
    if (header->width == 0 && (header->columns = ARENA_NEW(reader->arena, HeaderColumn, header->width = record.width)))
        for (uint32_t i = 0; i < header->width; i++)
            header->columns[i].name = copy_name(reader, record.fields[i]);
    return failed(reader->arena->ctx) ? NULL : record.fields;
}

static const char *yaml_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static const yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *map, const char *key) {
    if (map && map->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top; pair++)
            if (strcmp(yaml_text(yaml_document_get_node(document, pair->key)), key) == 0)
                return yaml_document_get_node(document, pair->value);
    return NULL;
}

// A type that relmr lacks, such as float16, is left to the census.
static bool take_ecsv_columns(HeaderReader *reader, yaml_document_t *document) {
    TextHeader *header = reader->header;
    const yaml_node_t *root = yaml_document_get_root_node(document);
    const yaml_node_t *list = yaml_member(document, root, "datatype");
    const bool has_commas = yaml_text(yaml_member(document, root, "delimiter"))[0] == ',';
    header->dialect = (Dialect){has_commas ? ',' : TEXT_BLANKS, '"', reader->options->comment,
                                .quotes = QUOTES_AROUND_ALL, .is_declared = true};
    if (!split_line(reader, &header->dialect))
        return false;
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        list->data.sequence.items.top - list->data.sequence.items.start != header->width)
        return refuse(reader, "the ECSV header does not list a datatype for each of these columns; to read the file "
                              "without it, give --skip 1");
    for (uint32_t i = 0; i < header->width; i++) {
        const yaml_node_t *entry = yaml_document_get_node(document, list->data.sequence.items.start[i]);
        const char *unit = yaml_text(yaml_member(document, entry, "unit"));
        HeaderColumn *column = &header->columns[i];
        for (TypeKind kind = TYPE_BOOL; kind <= TYPE_STRING; kind++)
            if (strcmp(yaml_text(yaml_member(document, entry, "datatype")), kind_name(kind)) == 0)
                column->kind = kind;
        column->unit = unit[0] ? arena_copy(reader->arena, unit, strlen(unit)) : NULL;
        column->holds_values = column->kind != TYPE_STRING;
    }
    return next_line(reader);
}

static bool read_ecsv(HeaderReader *reader) {
    Context *ctx = reader->arena->ctx;
    Buffer yaml = {0};
    bool ok = next_line(reader);
    for (; ok && reader->file.at < reader->file.end && (line_starts(reader, "#") || reader->line.size == 0);
         ok = next_line(reader)) {
        const Bytes text = bytes_after(reader->line, line_starts(reader, "# ") ? 2 : reader->line.size);
        if (!buffer_append(ctx, &yaml, text.data, text.size) || !buffer_append(ctx, &yaml, "\n", 1))
            break;
    }
    yaml_parser_t parser;
    yaml_document_t document;
    if (!failed(ctx) && (yaml_parser_initialize(&parser) || fail(ctx, STATUS_FAILED, "out of memory, reading ECSV"))) {
        yaml_parser_set_input_string(&parser, (const unsigned char *)buffer_bytes(&yaml).data, yaml.size);
        if (yaml_parser_load(&parser, &document)) {
            (void)take_ecsv_columns(reader, &document);
            yaml_document_delete(&document);
        } else {
            record_failure(ctx, STATUS_FAILED,
                           "%s, line %zu: the ECSV header is no YAML (%s); to read the file without it, give --skip 1",
                           reader->file.name, parser.problem_mark.line + 2,
                           parser.problem ? parser.problem : "out of memory");
        }
        yaml_parser_delete(&parser);
    }
    buffer_free(&yaml);
    return !failed(ctx);
}

static bool read_vcf(HeaderReader *reader) {
    enum { POSITION = 1, QUALITY = 5, FIXED_COLUMNS = 8 };
    TextHeader *header = reader->header;
    while (line_starts(reader, "##"))
        if (!next_line(reader))
            return false;
    if (!line_starts(reader, "#CHROM\t"))
        return refuse(
            reader,
            "a VCF file names its columns here, from #CHROM on and with tabs; to read it as plain text, give --skip 1");
    if (!split_line(reader, &(Dialect){'\t', TEXT_NONE, .comment = TEXT_NONE}))
        return false;
    header->dialect = (Dialect){'\t', TEXT_NONE, '#', .is_declared = true};
    header->trusts_comments = true;
    header->columns[0].name++;
    for (uint32_t i = 0; i < header->width; i++) {
        header->columns[i].kind = i == POSITION ? TYPE_INT64 : i == QUALITY ? TYPE_FLOAT64 : TYPE_STRING;
        header->columns[i].null = i > POSITION && i < FIXED_COLUMNS ? "." : NULL;
    }
    return next_line(reader);
}

// Any start of a type's name stands for it. Dates are left to the census.
static TypeKind ipac_kind(Bytes name) {
    static const char *const names[] = {"integer", "long", "double", "float", "real", "char"};
    for (size_t i = 0; name.size > 0 && i < COUNT_OF(names); i++)
        if (strncasecmp(name.data, names[i], name.size) == 0)
            return i < 2 ? TYPE_INT64 : i < 5 ? TYPE_FLOAT64 : TYPE_STRING;
    return TYPE_NULL;
}

static Bytes without_dashes(Bytes text) {
    text = bytes_after(text, min_u64(strspn(text.data, "- "), text.size));
    while (text.size > 0 && strchr("- ", text.data[text.size - 1]))
        text.size--;
    return text;
}

// Up to four lines between bars hold the names, the types, the units and the words for NULL.
static bool read_ipac(HeaderReader *reader) {
    TextHeader *header = reader->header;
    while (reader->file.at < reader->file.end && (line_starts(reader, "\\") || bytes_trimmed(reader->line).size == 0))
        if (!next_line(reader))
            return false;
    uint64_t *bars = NULL;
    uint32_t count = 0;
    for (size_t i = 0; line_starts(reader, "|") && i < reader->line.size; i++)
        if (reader->line.data[i] == '|' && (bars = arena_grow(reader->arena, bars, count, sizeof *bars)))
            bars[count++] = i;
    if (count < 2 || failed(reader->arena->ctx))
        return refuse(reader,
                      "an IPAC table names its columns here, between bars; to read it as plain text, give --skip");
    header->dialect = (Dialect){TEXT_BARS, TEXT_NONE, '\\', .is_declared = true, .bars = bars, .bar_count = count};
    header->trusts_comments = true;
    for (uint32_t line = 0; line < 4 && line_starts(reader, "|"); line++) {
        const TextField *fields = split_line(reader, &header->dialect);
        for (uint32_t i = 0; fields && i < header->width; i++) {
            HeaderColumn *column = &header->columns[i];
            const Bytes text = line < 2 ? without_dashes(field_bytes(&fields[i])) : field_bytes(&fields[i]);
            const char **words[] = {&column->name, NULL, &column->unit, &column->null};
            column->kind = line == 1 ? ipac_kind(text) : column->kind;
            if (words[line] && text.size > 0)
                *words[line] = copy_name(reader, (TextField){(char *)text.data, (uint32_t)text.size, FIELD_BARE});
        }
        if (!fields || !next_line(reader))
            return false;
    }
    return true;
}

// A table in Markdown begins with bars too, but then has a rule, or else more rows between bars.
static bool starts_ipac(const HeaderReader *reader) {
    char *second = line_after(reader->file.at + reader->line.size, reader->file.end);
    const char *type = second + 1 + (*second == '|' ? strspn(second + 1, "- ") : 0);
    const char *bar =
        line_starts(reader, "\\") ? memmem(second - 1, (size_t)(reader->file.end - second + 1), "\n|", 2) : NULL;
    return bar || (line_starts(reader, "|") &&
                   (*second == '|' ? ipac_kind((Bytes){type, strcspn(type, "-| \n")}) != TYPE_NULL : *second == ' '));
}

bool declared_read(HeaderReader *reader) {
    TextHeader *header = reader->header;
    if (reader->options->skip > 0 || reader->options->header_rows == 0)
        return true;
    const bool is_ecsv = line_starts(reader, "# %ECSV");
    const bool is_vcf = line_starts(reader, "##fileformat=VCF");
    if (!is_ecsv && !is_vcf && !starts_ipac(reader))
        return true;
    if (!(is_ecsv ? read_ecsv(reader) : is_vcf ? read_vcf(reader) : read_ipac(reader)))
        return false;
    header->summary = is_ecsv ? "text, ECSV" : is_vcf ? "text, VCF" : "text, IPAC";
    header->start = text_offset(&reader->file);
    header->has_names = true;
    return true;
}

// After the third column, other formats put columns of their own. So only those that fit the standard get its names.
void declare_bed_columns(TextHeader *header) {
    static const char *const names[] = {"chrom",   "chromStart", "chromEnd",   "name",
                                        "score",   "strand",     "thickStart", "thickEnd",
                                        "itemRgb", "blockCount", "blockSizes", "blockStarts"};
    HeaderColumn *columns = header->columns;
    const uint32_t width = header->width;
    const bool has_strand = width >= 6 && !columns[5].holds_values;
    const uint32_t count = width < 3 || !columns[1].holds_values || !columns[2].holds_values ? 0
                           : has_strand                                                      ? (width == 12 ? 12 : 6)
                           : width == 3 || columns[3].holds_values                           ? 3
                           : width == 5                                                      ? 5
                                                                                             : 4;
    for (uint32_t i = 0; i < count; i++) {
        columns[i].name = names[i];
        columns[i].kind = i == 0 || i == 5 || i == 8 || i > 9 ? TYPE_STRING : TYPE_NULL;
    }
}
