// Calls such as text('FILE', option, ...), and what those options mean. A call here has a value in place of each
// parameter.
#pragma once

#include "formats/text/record/options.h"
#include "front/parse/query_syntax.h"
#include "front/parse/source.h"
#include "table/files/string_list.h"

// As the command line would have them.
typedef struct {
    TextWords words;
    StringList nulls; // each COLUMN=VALUE
    StringList types; // each COLUMN=TYPE
} TextArguments;

// Puts the call's options on top of those that `arguments` holds.
bool text_call_apply(Arena *arena, const Source *source, const TableCall *call, TextArguments *arguments);

// The call as a TABLE that means the same.
const char *table_call_spell(Arena *arena, const TableCall *call);
