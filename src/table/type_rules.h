// What --type says about columns. A format whose values are spelt out applies the rules itself. In any other they
// concern only times and columns with a scale, which the table then gives as they are stored.
#pragma once

#include "base/arena.h"
#include "types/type.h"

typedef struct {
    const char *column; // NULL for *
    Type type;
    bool used;
} TypeRule;

typedef struct {
    TypeRule *items;
    uint32_t count;
} TypeRules;

// Each text is COLUMN=TYPE.
bool type_rules_parse(Arena *arena, const char *const *texts, size_t count, TypeRules *rules);

// Sets `chosen[i]` to the rule for `names[i]`, or to NULL. A rule for one column wins over a rule for all, and a later
// one over an earlier. A name may be NULL. A rule that finds its name counts as used.
bool type_rules_choose(Context *ctx, TypeRules rules, const char *const *names, size_t count, TypeRule **chosen);

// Once all tables are open, refuses a rule that names a column and was not used.
bool type_rules_check_used(Context *ctx, TypeRules rules);
