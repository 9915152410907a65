// The functions of regular expressions. Their typing rule leaves the options as the last operand.
//
// A text that is past the match limit ends the run at once. As a fault, every row of its batch could take that long.
#include "base/limits.h"
#include "expr/kernels/kernel.h"
#include "expr/regex/regex.h"

typedef Value RowFunction(Call *call, size_t row, RegexSearch *search, bool is_global);

ALWAYS_INLINE bool search_rows(Call *call, TypeKind kind, RowFunction *compute) {
    Context *ctx = call->workspace->text.ctx;
    const Operand *patterns = &call->operands[1];
    RegexOptions options = REGEX_PLAIN;
    (void)regex_read_options(operand_string(&call->operands[call->count - 1], 0), &options);
    options |= call->expr->op == OP_REGEXP_FULL_MATCH ? REGEX_WHOLE : REGEX_PLAIN;
    Regex *regex = NULL;
    for (size_t row = 0; row < call->rows && !failed(ctx); row++) {
        value_store(kind, call->values, row, value_blank(kind));
        if (call_skips(call, row))
            continue;
        if (!regex || patterns->mask)
            regex = regex_get(ctx, &call->workspace->regexes, operand_string(patterns, row), options);
        if (!regex)
            return false;
        RegexSearch search = {.regex = regex, .text = call_subject(call, row)};
        if (regex_problem(regex))
            call_fault(call, row, regex_problem(regex));
        else
            value_store(kind, call->values, row, compute(call, row, &search, options & REGEX_GLOBAL));
    }
    return !failed(ctx);
}

static Value matches_row(Call *call, size_t row, RegexSearch *search, bool is_global) {
    (void)call, (void)row, (void)is_global;
    return (Value){.integer = regex_next(search)};
}

bool kernel_regexp_matches(Call *call) {
    return search_rows(call, TYPE_BOOL, matches_row);
}

static Value extract_row(Call *call, size_t row, RegexSearch *search, bool is_global) {
    (void)is_global;
    const size_t group = (size_t)operand_int64(&call->operands[2], row);
    return regex_next(search) ? (Value){.string = regex_group(search, group)} : value_blank(TYPE_STRING);
}

bool kernel_regexp_extract(Call *call) {
    return search_rows(call, TYPE_STRING, extract_row);
}

// Text that is kept while it fits its room, and measured in any case.
typedef struct {
    char *room;
    size_t capacity;
    size_t size;
} Draft;

static void append(Draft *draft, Bytes piece) {
    if (draft->size + piece.size <= draft->capacity)
        memcpy(draft->room + draft->size, piece.data, piece.size);
    draft->size += piece.size;
}

static void append_replacement(Draft *draft, const RegexSearch *search, Bytes rest) {
    for (const char *mark = NULL; (mark = memchr(rest.data, '\\', rest.size));) {
        append(draft, (Bytes){rest.data, (size_t)(mark - rest.data)});
        append(draft, mark[1] == '\\' ? (Bytes){mark, 1} : regex_group(search, (size_t)(mark[1] - '0')));
        rest = bytes_after(rest, (size_t)(mark + 2 - rest.data));
    }
    append(draft, rest);
}

// False when nothing matches.
static bool draft_replaced(Draft *draft, RegexSearch search, Bytes replacement, bool is_global) {
    const char *copied = search.text.data;
    while ((is_global || !search.has_match) && draft->size <= LIMIT_VALUE_BYTES && regex_next(&search)) {
        const Bytes match = regex_group(&search, 0);
        append(draft, (Bytes){copied, (size_t)(match.data - copied)});
        append_replacement(draft, &search, replacement);
        copied = match.data + match.size;
    }
    append(draft, bytes_after(search.text, (size_t)(copied - search.text.data)));
    return search.has_match;
}

// A long result is measured by one search, and written by another.
static Value replace_row(Call *call, size_t row, RegexSearch *search, bool is_global) {
    enum { SHORT_RESULT = 4096 };
    const Bytes replacement = operand_string(&call->operands[2], row);
    const char *problem = regex_replacement_problem(search->regex, replacement);
    if (problem)
        call_fault(call, row, problem);
    char room[SHORT_RESULT];
    Draft draft = {room, sizeof room, 0};
    if (problem || workspace_overflowed(call->workspace) || !draft_replaced(&draft, *search, replacement, is_global))
        return (Value){.string = search->text};
    char *text = call_text(call, row, draft.size);
    if (!text)
        return value_blank(TYPE_STRING);
    if (draft.size <= sizeof room)
        memcpy(text, room, draft.size);
    else
        (void)draft_replaced(&(Draft){text, draft.size, 0}, *search, replacement, is_global);
    return (Value){.string = {text, draft.size}};
}

bool kernel_regexp_replace(Call *call) {
    return search_rows(call, TYPE_STRING, replace_row);
}
