#include "cli/arguments.h"

#include "base/names.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    FOR_MATCH = 1U << COMMAND_MATCH,
    FOR_JOIN = 1U << COMMAND_JOIN | FOR_MATCH,
    FOR_SETS = 1U << COMMAND_UNION | 1U << COMMAND_INTERSECT | 1U << COMMAND_DIFFERENCE,
    FOR_SQL = 1U << COMMAND_SQL,
    FOR_VERBS = FOR_SQL - 1,
    FOR_QUERIES = (1U << COMMAND_LS) - 1,
    FOR_ALL = (1U << COMMAND_NONE) - 1,
};

// What getopt_long returns for a word that is no option, and for the first of OPTIONS.
enum { CODE_WORD = 1, CODE_FIRST_OPTION = 256 };

enum { MOST_EXPLAINED_RANKS = 1 << 24, MOST_OWN_RANKS = 4096 };

const char *const COMMAND_NAMES[] = {"select", "project", "union", "intersect", "difference",
                                     "join",   "copy",    "match", "sql",       "ls"};

const OptionSpec OPTIONS[] = {
    [OPTION_WHERE] = {"where", "--where EXPR", required_argument, FOR_VERBS, "keep rows for which this SQL is true"},
    [OPTION_COLUMNS] = {"columns", "--columns a,b", required_argument, FOR_VERBS,
                        "keep these columns; also *, pos[0], rowid, _file, _path"},
    [OPTION_SKY] = {"sky", "--sky RA,DEC", required_argument, FOR_MATCH,
                    "longitude and latitude; RA,DEC=RA2,DEC2 for other names"},
    [OPTION_POSITION] = {"position", "--position COLUMNS", required_argument, FOR_MATCH,
                         "an array, up to three numbers or a time; also A=B"},
    [OPTION_BOX] = {"box", "--box L", required_argument, FOR_MATCH, "the side of a periodic box, or one for each axis"},
    [OPTION_WITHIN] = {"within", "--within R", required_argument, FOR_MATCH,
                       "the greatest distance, such as 1arcsec, 30m, 10s or 2.5"},
    [OPTION_NEAREST] = {"nearest", "--nearest K", required_argument, FOR_MATCH,
                        "only the K nearest (default: 1, or all with --within)"},
    [OPTION_ON] = {"on", "--on KEYS", required_argument, FOR_JOIN,
                   "k1,k2 or left=right,... (join's default: shared names)"},
    [OPTION_KIND] = {"kind", "--kind KIND", required_argument, FOR_JOIN,
                     "inner (default), left, right, full, semi or anti"},
    [OPTION_DISTINCT] = {"distinct", "--distinct", no_argument, FOR_JOIN | 1U << COMMAND_SELECT, "drop duplicate rows"},
    [OPTION_ALL] = {"all", "--all", no_argument, FOR_SETS | 1U << COMMAND_PROJECT,
                    "keep duplicates, as SQL's ALL does"},
    [OPTION_BY_POSITION] = {"by-position", "--by-position", no_argument, FOR_SETS,
                            "match columns in order, not by name"},
    [OPTION_PROVENANCE] = {"provenance", "--provenance", no_argument, 1U << COMMAND_UNION,
                           "add `sources`, the inputs that hold each row"},
    [OPTION_TABLE] = {"table", "-t, --table NAME=TABLE", required_argument, FOR_SQL,
                      "name a table for SQL; repeatable"},
    [OPTION_DEFINE] = {"define", "-D, --define NAME=VALUE", required_argument, FOR_SQL,
                       "the value of $NAME in SQL, or NAME:TYPE=VALUE; repeatable"},
    [OPTION_FILE] = {"file", "-f, --file JOB.sql", required_argument, FOR_SQL,
                     "read SQL from a file, or - for standard input"},
    [OPTION_LIMIT] = {"limit", "--limit N", required_argument, FOR_QUERIES, "give at most N rows of the result"},
    [OPTION_OUTPUT] = {"output", "-o, --output OUTPUT", required_argument, FOR_QUERIES,
                       "FILE.h5[:/PATH], FILE.csv[.gz], FILE.tsv[.gz], or - for CSV"},
    [OPTION_COMPRESS] = {"compress", "--compress METHOD", required_argument, FOR_QUERIES,
                         "gzip or zstd, or with a level as in gzip:1"},
    [OPTION_OVERWRITE] = {"overwrite", "--overwrite", no_argument, FOR_QUERIES, "replace an existing output"},
    [OPTION_RESUME] = {"resume", "--resume", no_argument, FOR_QUERIES,
                       "skip outputs that are up to date; redo stale ones"},
    [OPTION_ESCAPE_FORMULAS] = {"escape-formulas", "--escape-formulas", no_argument, FOR_QUERIES,
                                "put ' before all text that begins with =, +, - or @"},
    [OPTION_NO_ESCAPE_FORMULAS] = {"no-escape-formulas", "--no-escape-formulas", no_argument, FOR_QUERIES,
                                   "write formulas to .csv and .tsv files as they are"},
    [OPTION_NULL] = {"null", "--null COLUMN=VALUE", required_argument, FOR_ALL,
                     "read VALUE as NULL; repeatable; * is every column"},
    [OPTION_TYPE] = {"type", "--type COLUMN=TYPE", required_argument, FOR_ALL,
                     "a text column's type, or any time as stored; repeatable"},
    [OPTION_SAME_UNIT] = {"same-unit", "--same-unit A=B", required_argument, FOR_ALL,
                          "take these as two spellings of one unit; repeatable"},
    [OPTION_ALLOW_EXTERNAL] = {"allow-external", "--allow-external", no_argument, FOR_ALL,
                               "read external storage outside an input's folder"},
    [OPTION_DELIMITER] = {"delimiter", "--delimiter MARK", required_argument, FOR_ALL,
                          "text: between fields; or tab, blanks, none"},
    [OPTION_HEADER] = {"header", "--header[=ROWS]", optional_argument, FOR_ALL, "text: the first row holds the names"},
    [OPTION_NO_HEADER] = {"no-header", "--no-header", no_argument, FOR_ALL, "text: the first row is data"},
    [OPTION_SKIP] = {"skip", "--skip LINES", required_argument, FOR_ALL, "text: the lines above the table"},
    [OPTION_FOOTER] = {"footer", "--footer LINES", required_argument, FOR_ALL, "text: the lines below the table"},
    [OPTION_COMMENT] = {"comment", "--comment MARK", required_argument, FOR_ALL,
                        "text: starts a comment (default: #); or none"},
    [OPTION_DECIMAL] = {"decimal", "--decimal MARK", required_argument, FOR_ALL, "text: point or comma"},
    [OPTION_QUOTE] = {"quote", "--quote MARK", required_argument, FOR_ALL,
                      "text: around fields (default: \"); or none"},
    [OPTION_DATE_FORMAT] = {"date-format", "--date-format FORMAT", required_argument, FOR_ALL,
                            "text: such as %d/%m/%Y; COLUMN=FORMAT for one column"},
    [OPTION_RAGGED] = {"ragged", "--ragged ACTION", required_argument, FOR_ALL,
                       "text: rows of another width: error (default), pad or skip"},
    [OPTION_ENCODING] = {"encoding", "--encoding NAME", required_argument, FOR_ALL,
                         "text: if not UTF-8, such as latin1"},
    [OPTION_KEEP_EMPTY_ROWS] = {"keep-empty-rows", "--keep-empty-rows", no_argument, FOR_ALL,
                                "text: read rows with no value as NULLs"},
    [OPTION_EXPLAIN] = {"explain", "--explain[=N]", optional_argument, FOR_QUERIES,
                        "print the plan (for N ranks) and run nothing"},
    [OPTION_RANKS] = {"ranks", "-n, --ranks N", required_argument, FOR_ALL,
                      "run on N ranks of this machine; auto is one for each core"},
    [OPTION_MEMORY] = {"memory", "--memory SIZE", required_argument, FOR_QUERIES,
                       "budget per rank, such as 512M; the rest spills"},
    [OPTION_SCRATCH] = {"scratch", "--scratch DIR", required_argument, FOR_QUERIES, "where to spill (default: TMPDIR)"},
    [OPTION_STATS] = {"stats", "--stats FILE.json", required_argument, FOR_QUERIES, "record what really happened"},
    [OPTION_SET] = {"set", "--set NAME=VALUE", required_argument, FOR_ALL,
                    "tuning, such as join=hash or round_bytes=8M"},
    [OPTION_QUIET] = {"quiet", "-q, --quiet", no_argument, FOR_ALL, "no progress lines"},
    [OPTION_HELP] = {"help", "-h, --help", no_argument, FOR_ALL, "print help"},
    [OPTION_VERSION] = {"version", "--version", no_argument, FOR_ALL, "print the versions of relmr, MPI and HDF5"},
};

typedef struct {
    Arguments *arguments;
    const char **tables;
    const char **nulls;
    const char **named_tables;
    const char **parameters;
    const char **types;
    const char **same_units;
    relmr_error *error;
} Reader;

__attribute__((format(printf, 2, 3))) static bool refuse(const Reader *reader, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(reader->error->message, sizeof reader->error->message, format, values);
    va_end(values);
    return false;
}

static bool read_word(const Reader *reader, const char *word) {
    Arguments *arguments = reader->arguments;
    if (arguments->command != COMMAND_NONE) {
        reader->tables[arguments->query.table_count++] = word;
        return true;
    }
    size_t index = 0;
    if (name_find(word, COMMAND_NAMES, COMMAND_NONE, &index) == NAME_FOUND) {
        arguments->command = (Command)index;
        return true;
    }
    if (strcmp(word, "help") == 0) {
        arguments->given[OPTION_HELP] = true;
        return true;
    }
    const char *nearest = name_nearest(word, COMMAND_NAMES, COMMAND_NONE);
    return nearest ? refuse(reader, "unknown command '%s'; did you mean '%s'?", word, nearest)
                   : refuse(reader, "unknown command '%s'; `relmr --help` lists the commands", word);
}

static bool read_kind(const Reader *reader, const char *text) {
    static const char *const kinds[] = {"inner", "left", "right", "full", "semi", "anti"};
    size_t index = 0;
    if (name_find(text, kinds, COUNT_OF(kinds), &index) != NAME_FOUND)
        return refuse(reader, "--kind '%s' is not one of inner, left, right, full, semi, anti", text);
    reader->arguments->query.kind = (relmr_join_kind)index;
    return true;
}

// 0 unless `text` is a number from 1 to `most`.
static int rank_count(const char *text, int most) {
    char *end = NULL;
    const long ranks = strtol(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && ranks <= most ? (int)ranks : 0;
}

static bool read_explain_ranks(const Reader *reader, const char *text) {
    reader->arguments->options.explain_ranks = (uint32_t)rank_count(text, MOST_EXPLAINED_RANKS);
    return reader->arguments->options.explain_ranks > 0 ||
           refuse(reader, "--explain=N takes a rank count from 1 to %d, not '%s'", MOST_EXPLAINED_RANKS, text);
}

static bool read_ranks(const Reader *reader, const char *text) {
    reader->arguments->ranks = strcmp(text, "auto") == 0 ? relmr_usable_cores() : rank_count(text, MOST_OWN_RANKS);
    return reader->arguments->ranks > 0 ||
           refuse(reader, "-n takes auto or a rank count from 1 to %d, not '%s'", MOST_OWN_RANKS, text);
}

static bool read_option(const Reader *reader, OptionId id, const char *value) {
    Arguments *arguments = reader->arguments;
    relmr_text_options *text = &arguments->options.text;
    const bool repeatable = id == OPTION_NULL || id == OPTION_TYPE || id == OPTION_SET || id == OPTION_TABLE ||
                            id == OPTION_DEFINE || id == OPTION_SAME_UNIT || OPTIONS[id].argument == no_argument;
    if (arguments->given[id] && !repeatable)
        return refuse(reader, "--%s is given twice%s", OPTIONS[id].name,
                      id == OPTION_WHERE ? "; combine the conditions with AND" : "");
    arguments->given[id] = true;
    switch (id) {
    case OPTION_WHERE: arguments->query.where = value; break;
    case OPTION_COLUMNS: arguments->query.columns = value; break;
    case OPTION_SKY: arguments->match.sky = value; break;
    case OPTION_POSITION: arguments->match.position = value; break;
    case OPTION_BOX: arguments->match.box = value; break;
    case OPTION_WITHIN: arguments->match.within = value; break;
    case OPTION_NEAREST: arguments->match.nearest = value; break;
    case OPTION_ON: arguments->query.on = value; break;
    case OPTION_KIND: return read_kind(reader, value);
    case OPTION_DISTINCT: arguments->query.distinct = true; break;
    case OPTION_ALL: arguments->query.all = true; break;
    case OPTION_BY_POSITION: arguments->query.by_position = true; break;
    case OPTION_PROVENANCE: arguments->query.provenance = true; break;
    case OPTION_TABLE: reader->named_tables[arguments->job.table_count++] = value; break;
    case OPTION_DEFINE: reader->parameters[arguments->job.parameter_count++] = value; break;
    case OPTION_FILE: arguments->job.file = value; break;
    case OPTION_LIMIT: arguments->options.limit = value; break;
    case OPTION_OUTPUT: arguments->options.output = value; break;
    case OPTION_COMPRESS: arguments->options.compress = value; break;
    case OPTION_OVERWRITE: arguments->options.overwrite = true; break;
    case OPTION_RESUME: arguments->options.resume = true; break;
    case OPTION_ESCAPE_FORMULAS: arguments->options.escape_formulas = true; break;
    case OPTION_NULL: reader->nulls[arguments->options.null_count++] = value; break;
    case OPTION_NO_ESCAPE_FORMULAS: arguments->options.no_escape_formulas = true; break;
    case OPTION_SAME_UNIT: reader->same_units[arguments->options.same_unit_count++] = value; break;
    case OPTION_ALLOW_EXTERNAL: arguments->options.allow_external = true; break;
    case OPTION_DELIMITER: text->delimiter = value; break;
    case OPTION_SKIP: text->skip = value; break;
    case OPTION_FOOTER: text->footer = value; break;
    case OPTION_DATE_FORMAT: text->date_format = value; break;
    case OPTION_COMMENT: text->comment = value; break;
    case OPTION_DECIMAL: text->decimal = value; break;
    case OPTION_QUOTE: text->quote = value; break;
    case OPTION_RAGGED: text->ragged = value; break;
    case OPTION_ENCODING: text->encoding = value; break;
    case OPTION_HEADER: text->header = value ? value : "1"; break;
    case OPTION_NO_HEADER: text->header = "0"; break;
    case OPTION_TYPE: reader->types[text->type_count++] = value; break;
    case OPTION_KEEP_EMPTY_ROWS: text->keep_empty_rows = true; break;
    case OPTION_EXPLAIN: arguments->options.explain = true; return !value || read_explain_ranks(reader, value);
    case OPTION_RANKS: return read_ranks(reader, value);
    case OPTION_MEMORY: arguments->options.memory = value; break;
    case OPTION_SCRATCH: arguments->options.scratch = value; break;
    case OPTION_STATS: arguments->options.stats = value; break;
    case OPTION_SET: arguments->settings[arguments->setting_count++] = value; break;
    default: break;
    }
    return true;
}

static OptionId option_of_code(int code) {
    switch (code) {
    case 'o': return OPTION_OUTPUT;
    case 't': return OPTION_TABLE;
    case 'D': return OPTION_DEFINE;
    case 'f': return OPTION_FILE;
    case 'n': return OPTION_RANKS;
    case 'q': return OPTION_QUIET;
    case 'h': return OPTION_HELP;
    default: return (OptionId)(code - CODE_FIRST_OPTION);
    }
}

static bool refuse_unknown(const Reader *reader, const char *word) {
    if (optopt >= CODE_FIRST_OPTION)
        return refuse(reader, "--%s takes no value", OPTIONS[option_of_code(optopt)].name);
    char name[64];
    const char *start = word + strspn(word, "-");
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    const char *names[OPTION_COUNT];
    for (size_t i = 0; i < OPTION_COUNT; i++)
        names[i] = OPTIONS[i].name;
    const char *nearest = name_nearest(name, names, OPTION_COUNT);
    return nearest ? refuse(reader, "unknown option '%s'; did you mean --%s?", word, nearest)
                   : refuse(reader, "unknown option '%s'; `relmr --help` lists the options", word);
}

static bool names_option(const char *word) {
    bool found = false;
    for (size_t i = 0; !found && i < OPTION_COUNT && strncmp(word, "--", 2) == 0; i++)
        found = strcmp(word + 2, OPTIONS[i].name) == 0;
    return found;
}

static bool read_code(const Reader *reader, int code, const char *word) {
    switch (code) {
    case CODE_WORD: return read_word(reader, optarg);
    case '?': return refuse_unknown(reader, word);
    case ':': return refuse(reader, "%s needs a value: %s", word, OPTIONS[option_of_code(optopt)].usage);
    default: break;
    }
    const OptionId id = option_of_code(code);
    // getopt takes the next option for the value that was left out.
    if (OPTIONS[id].argument == required_argument && names_option(optarg) && !strchr(word, '='))
        return refuse(reader, "--%s needs a value: %s", OPTIONS[id].name, OPTIONS[id].usage);
    return read_option(reader, id, optarg);
}

// SQL that begins with a comment looks like an option, but no option's name holds a blank.
static bool is_commented_sql(const char *word) {
    return strncmp(word, "--", 2) == 0 && strchr(word, '\n') &&
           (word[2] == '-' || word[2] == '=' || strcspn(word, " \t\r\n") < strcspn(word, "="));
}

static bool take_sql(const Reader *reader) {
    Arguments *arguments = reader->arguments;
    const size_t words = arguments->query.table_count;
    if (words == 0)
        return arguments->job.file || refuse(reader, "sql needs a query in quotes, or -f JOB.sql");
    if (arguments->job.file)
        return refuse(reader, "sql takes a query or -f JOB.sql, not both; name tables with -t NAME=TABLE");
    if (words > 1)
        return refuse(
            reader,
            "sql takes one query, but got %zu words; put the query in quotes, and name tables with -t NAME=TABLE",
            words);
    const char *text = reader->tables[0];
    const char *extension = strrchr(text, '.');
    if (extension && strcmp(extension, ".sql") == 0 && !strpbrk(text, " \t\n"))
        return refuse(reader, "'%s' is not a query; to run that file, write -f %s", text, text);
    arguments->job.text = text;
    return true;
}

static bool check_command(const Reader *reader) {
    const Arguments *arguments = reader->arguments;
    if (arguments->command == COMMAND_NONE)
        return refuse(reader, "no command given; `relmr --help` lists the commands, with examples");
    const char *name = COMMAND_NAMES[arguments->command];
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (arguments->given[i] && !option_applies(&OPTIONS[i], arguments->command))
            return refuse(reader, "--%s does not apply to %s; see `relmr %s --help`", OPTIONS[i].name, name, name);
    if (arguments->given[OPTION_HEADER] && arguments->given[OPTION_NO_HEADER])
        return refuse(reader, "give --header or --no-header, not both");
    if (arguments->command == COMMAND_LS && arguments->query.table_count == 0)
        return refuse(reader, "ls needs a file, such as data.h5 or data.h5:/path");
    if (arguments->command == COMMAND_COPY && !arguments->options.output && !arguments->options.explain &&
        !arguments->options.receiver)
        return refuse(reader, "copy needs -o OUTPUT, such as -o out.h5 or -o out.csv");
    return arguments->command != COMMAND_SQL || take_sql(reader);
}

bool arguments_parse(int argc, char **argv, const struct relmr_receiver *receiver, const char **room,
                     Arguments *arguments, relmr_error *error) {
    const size_t each = (size_t)argc;
    const Reader reader = {arguments,       room, room + each, room + 2 * each, room + 3 * each, room + 4 * each,
                           room + 5 * each, error};
    *arguments = (Arguments){.command = COMMAND_NONE,
                             .query = {.tables = reader.tables, .match = &arguments->match},
                             .options = {.nulls = reader.nulls,
                                         .text.types = reader.types,
                                         .same_units = reader.same_units,
                                         .receiver = receiver},
                             .job = {.tables = reader.named_tables, .parameters = reader.parameters},
                             .settings = room + 6 * each};
    struct option options[OPTION_COUNT + 1] = {{0}};
    for (int i = 0; i < OPTION_COUNT; i++)
        options[i] = (struct option){OPTIONS[i].name, OPTIONS[i].argument, NULL, CODE_FIRST_OPTION + i};
    // The leading - hands over the other words in order, whatever POSIXLY_CORRECT says; the : keeps getopt silent.
    // An index of 0 makes it forget an earlier command line.
    for (optind = 0;;) {
        const char *word = argv[optind ? optind : 1];
        if (word && arguments->command == COMMAND_SQL && is_commented_sql(word)) {
            reader.tables[arguments->query.table_count++] = argv[optind++];
            continue;
        }
        const int code = getopt_long(argc, argv, "-:o:t:D:f:n:qh", options, NULL);
        if (code == -1)
            break;
        if (!read_code(&reader, code, word))
            return false;
    }
    for (int i = optind; i < argc; i++)
        if (!read_word(&reader, argv[i]))
            return false;
    if (arguments->command < COMMAND_SQL)
        arguments->query.verb = (relmr_verb)arguments->command;
    return arguments->given[OPTION_HELP] || arguments->given[OPTION_VERSION] || check_command(&reader);
}
