// The command line, read into what the library takes.
#pragma once

#include "relmr/relmr.h"

// Those before COMMAND_SQL have the values of relmr_verb.
typedef enum {
    COMMAND_SELECT = RELMR_SELECT,
    COMMAND_PROJECT = RELMR_PROJECT,
    COMMAND_UNION = RELMR_UNION,
    COMMAND_INTERSECT = RELMR_INTERSECT,
    COMMAND_DIFFERENCE = RELMR_DIFFERENCE,
    COMMAND_JOIN = RELMR_JOIN,
    COMMAND_COPY = RELMR_COPY,
    COMMAND_MATCH = RELMR_MATCH,
    COMMAND_SQL,
    COMMAND_LS,
    COMMAND_NONE,
} Command;

typedef enum {
    OPTION_WHERE,
    OPTION_COLUMNS,
    OPTION_SKY,
    OPTION_POSITION,
    OPTION_BOX,
    OPTION_WITHIN,
    OPTION_NEAREST,
    OPTION_ON,
    OPTION_KIND,
    OPTION_DISTINCT,
    OPTION_ALL,
    OPTION_BY_POSITION,
    OPTION_PROVENANCE,
    OPTION_TABLE,
    OPTION_DEFINE,
    OPTION_FILE,
    OPTION_LIMIT,
    OPTION_OUTPUT,
    OPTION_COMPRESS,
    OPTION_OVERWRITE,
    OPTION_RESUME,
    OPTION_ESCAPE_FORMULAS,
    OPTION_NO_ESCAPE_FORMULAS,
    OPTION_NULL,
    OPTION_TYPE,
    OPTION_SAME_UNIT,
    OPTION_ALLOW_EXTERNAL,
    OPTION_DELIMITER,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_SKIP,
    OPTION_FOOTER,
    OPTION_COMMENT,
    OPTION_DECIMAL,
    OPTION_QUOTE,
    OPTION_DATE_FORMAT,
    OPTION_RAGGED,
    OPTION_ENCODING,
    OPTION_KEEP_EMPTY_ROWS,
    OPTION_EXPLAIN,
    OPTION_RANKS,
    OPTION_MEMORY,
    OPTION_SCRATCH,
    OPTION_STATS,
    OPTION_SET,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

typedef struct {
    const char *name;
    const char *usage; // as help shows it
    int argument;      // as getopt_long takes it
    unsigned commands; // a bit for each Command that it applies to
    const char *help;
} OptionSpec;

extern const char *const COMMAND_NAMES[COMMAND_NONE];
extern const OptionSpec OPTIONS[OPTION_COUNT];

static inline bool option_applies(const OptionSpec *option, Command command) {
    return (option->commands >> command) & 1U;
}

typedef struct {
    Command command;
    relmr_query query;
    relmr_match match;
    relmr_job job;
    relmr_options options;
    const char **settings;
    size_t setting_count;
    int ranks; // that -n asks for
    bool given[OPTION_COUNT];
} Arguments;

enum { ARGUMENT_LISTS = 7 };

// `room` holds ARGUMENT_LISTS * argc pointers, and must outlive `arguments`. `receiver` is NULL, or takes the place
// of the preview. False for a wrong command line.
bool arguments_parse(int argc, char **argv, const struct relmr_receiver *receiver, const char **room,
                     Arguments *arguments, relmr_error *error);
