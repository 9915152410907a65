// Regular expressions over UTF-8, with a limit on the work for one text.
#pragma once

#include "base/context.h"

typedef enum {
    REGEX_PLAIN = 0,
    REGEX_ANY_CASE = 1 << 0,
    REGEX_LITERAL = 1 << 1,
    REGEX_DOT_ALL = 1 << 2,
    REGEX_WHOLE = 1 << 3,  // a match is all of the text
    REGEX_GLOBAL = 1 << 4, // for the caller, who then goes on after a match
} RegexOptions;

// Reads letters such as "gi". False for one that is no option.
bool regex_read_options(Bytes letters, RegexOptions *options);

typedef struct Regex Regex;
typedef struct Regexes Regexes;

// The compiled pattern, valid until the next call on these `regexes`, which start as NULL and keep the latest ones.
// NULL after a failure of resources.
Regex *regex_get(Context *ctx, Regexes **regexes, Bytes pattern, RegexOptions options);
void regexes_free(Regexes *regexes);

// Why the pattern is not valid, as the start of a message; else NULL. Nothing else may be asked of such a one.
const char *regex_problem(const Regex *regex);

// Likewise for a replacement, in which \0 to \9 stand for groups and \\ for a backslash.
const char *regex_replacement_problem(const Regex *regex, Bytes replacement);

enum { REGEX_GROUPS = 10 };

// A walk through the matches in one text. Start one with its first two members. It ends when another starts.
typedef struct {
    Regex *regex;
    Bytes text;
    const char *valid; // the text, or its copy as UTF-8
    size_t next;       // where the next match may start
    bool has_match;    // and so `next` is the end of one
    bool counts;       // the text is hard, so the steps are counted
    uint64_t steps;
    size_t position; // of the last step
} RegexSearch;

// Finds the next match, but no empty one at the end of the last. False when there is none, and after a failure, as when
// the text is past the limit.
bool regex_next(RegexSearch *search);

// Of the match just found, which is group 0. Empty for a group that took no part, or that the pattern lacks.
Bytes regex_group(const RegexSearch *search, size_t group);
