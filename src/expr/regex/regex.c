// Regular expressions by PCRE2, compiled to machine code where it can.
//
// PCRE2 backtracks, and its own limit starts anew at each place in the text, so it does not bound a search. A short
// text is tried under a low limit of that kind. A text that passes it, or is long, is searched by a second form of the
// pattern that calls back before each of its items. Those calls and the bytes between them are counted over the whole
// text. Whether a text passes the limit depends on nothing but the text and the pattern.
//
// Text that is not UTF-8 is searched in a copy, with a control character for each wrong byte, so places carry over.
// PCRE2's own mode for such text will not do: in version 10.42 its machine code gets \W wrong even in valid text.
#include "expr/regex/regex.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <stdio.h>
#include <utf8proc.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    EASY_TEXT_BYTES = 4096,
    EASY_MATCH_LIMIT = 10000,
    MOST_STEPS = 50000000,
    STEPS_FOR_EACH_BYTE = 64, // more of them
    BYTES_IN_A_STEP = 4,
    FIRST_STACK_BYTES = 32 << 10,
    MOST_STACK_BYTES = 64 << 20,
    SLOTS = 2048,
    MOST_KEPT = SLOTS / 2,
    MOST_KEPT_BYTES = 4 << 20,
    PROBLEM_BYTES = 200,
    SHOWN_BYTES = 60,
    SUBSTITUTE = 0x1a,
};

typedef struct {
    pcre2_code *code; // may be NULL
    bool is_native;
} Form;

struct Regex {
    Regexes *owner;
    Form plain;
    Form counting; // made when it is first needed
    RegexOptions options;
    uint32_t groups;
    char problem[PROBLEM_BYTES];
    size_t size;
    char pattern[];
};

struct Regexes {
    Context *ctx;
    pcre2_compile_context *compiling;
    pcre2_match_context *easy;
    pcre2_match_context *hard;
    pcre2_jit_stack *stack; // may be NULL
    pcre2_match_data *match;
    Buffer mended;       // the copy of the latest text that was not UTF-8
    size_t groups_found; // by the last match
    size_t count;
    size_t bytes;
    Regex *slots[SLOTS];
};

bool regex_read_options(Bytes letters, RegexOptions *options) {
    unsigned bits = 0;
    for (size_t i = 0; i < letters.size; i++) {
        switch (letters.data[i]) {
        case 'c': bits &= ~(unsigned)REGEX_ANY_CASE; break;
        case 'i': bits |= REGEX_ANY_CASE; break;
        case 'l': bits |= REGEX_LITERAL; break;
        case 'm':
        case 'n':
        case 'p': bits &= ~(unsigned)REGEX_DOT_ALL; break;
        case 's': bits |= REGEX_DOT_ALL; break;
        case 'g': bits |= REGEX_GLOBAL; break;
        case ' ': break;
        default: return false;
        }
    }
    *options = (RegexOptions)bits;
    return true;
}

static void forget_all(Regexes *regexes) {
    for (size_t i = 0; i < SLOTS; i++) {
        if (!regexes->slots[i])
            continue;
        pcre2_code_free(regexes->slots[i]->plain.code);
        pcre2_code_free(regexes->slots[i]->counting.code);
        free(regexes->slots[i]);
        regexes->slots[i] = NULL;
    }
    regexes->count = regexes->bytes = 0;
}

void regexes_free(Regexes *regexes) {
    if (!regexes)
        return;
    forget_all(regexes);
    pcre2_compile_context_free(regexes->compiling);
    pcre2_match_context_free(regexes->easy);
    pcre2_match_context_free(regexes->hard);
    pcre2_jit_stack_free(regexes->stack);
    pcre2_match_data_free(regexes->match);
    buffer_free(&regexes->mended);
    free(regexes);
}

static bool fail_for_memory(Context *ctx) {
    return fail(ctx, STATUS_FAILED, "out of memory for a regular expression");
}

static Regexes *create_regexes(Context *ctx) {
    Regexes *regexes = allocate_zeroed(ctx, 1, sizeof *regexes);
    if (!regexes)
        return NULL;
    regexes->ctx = ctx;
    regexes->compiling = pcre2_compile_context_create(NULL);
    regexes->easy = pcre2_match_context_create(NULL);
    regexes->hard = pcre2_match_context_create(NULL);
    regexes->match = pcre2_match_data_create(REGEX_GROUPS, NULL);
    if (!regexes->compiling || !regexes->easy || !regexes->hard || !regexes->match) {
        regexes_free(regexes);
        (void)fail_for_memory(ctx);
        return NULL;
    }
    pcre2_set_newline(regexes->compiling, PCRE2_NEWLINE_LF);
    pcre2_set_match_limit(regexes->easy, EASY_MATCH_LIMIT);
    pcre2_set_match_limit(regexes->hard, MOST_STEPS);
    pcre2_set_heap_limit(regexes->hard, MOST_STACK_BYTES / 1024);
    return regexes;
}

// Where the pattern is not valid, the form has no code and `problem` says why.
static Form compile(Regex *regex, uint32_t flags, char problem[PROBLEM_BYTES]) {
    const RegexOptions options = regex->options;
    flags |= PCRE2_UTF | (options & REGEX_ANY_CASE ? PCRE2_CASELESS : 0) |
             (options & REGEX_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    flags |= options & REGEX_LITERAL
                 ? PCRE2_LITERAL
                 : PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | (options & REGEX_DOT_ALL ? PCRE2_DOTALL : 0);
    int error = 0;
    size_t offset = 0;
    Form form = {.code = pcre2_compile((PCRE2_SPTR)regex->pattern, regex->size, flags, &error, &offset,
                                       regex->owner->compiling)};
    if (!form.code) {
        PCRE2_UCHAR cause[PROBLEM_BYTES / 2] = "";
        (void)pcre2_get_error_message(error, cause, sizeof cause);
        (void)snprintf(problem, PROBLEM_BYTES, "a regular expression that is not valid (%s, after byte %zu)",
                       (char *)cause, offset);
        return form;
    }
    size_t size = 0;
    size_t native_size = 0;
    (void)pcre2_jit_compile(form.code, PCRE2_JIT_COMPLETE);
    (void)pcre2_pattern_info(form.code, PCRE2_INFO_SIZE, &size);
    (void)pcre2_pattern_info(form.code, PCRE2_INFO_JITSIZE, &native_size);
    (void)pcre2_pattern_info(form.code, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
    form.is_native = native_size > 0;
    regex->owner->bytes += size + native_size;
    return form;
}

// The slot that holds the pattern, or the empty one where it belongs.
static Regex **find_slot(Regexes *regexes, Bytes pattern, RegexOptions options) {
    for (uint64_t i = XXH3_64bits_withSeed(pattern.data, pattern.size, options);; i++) {
        Regex **slot = &regexes->slots[i % SLOTS];
        if (!*slot ||
            ((*slot)->options == options && bytes_compare((Bytes){(*slot)->pattern, (*slot)->size}, pattern) == 0))
            return slot;
    }
}

Regex *regex_get(Context *ctx, Regexes **regexes, Bytes pattern, RegexOptions options) {
    Regexes *kept = *regexes = *regexes ? *regexes : create_regexes(ctx);
    Regex *regex = kept ? *find_slot(kept, pattern, options) : NULL;
    if (regex || !kept)
        return regex;
    if (kept->count == MOST_KEPT || kept->bytes > MOST_KEPT_BYTES)
        forget_all(kept);
    regex = allocate_zeroed(ctx, 1, sizeof *regex + pattern.size);
    if (!regex)
        return NULL;
    regex->owner = kept;
    regex->options = options;
    regex->size = pattern.size;
    memcpy(regex->pattern, pattern.data, pattern.size);
    regex->plain = compile(regex, 0, regex->problem);
    kept->count++;
    kept->bytes += sizeof *regex + pattern.size;
    return *find_slot(kept, pattern, options) = regex;
}

const char *regex_problem(const Regex *regex) {
    return regex->plain.code ? NULL : regex->problem;
}

const char *regex_replacement_problem(const Regex *regex, Bytes replacement) {
    for (size_t i = 0; i < replacement.size; i++) {
        if (replacement.data[i] != '\\' || (++i < replacement.size && replacement.data[i] == '\\'))
            continue;
        if (i == replacement.size || replacement.data[i] < '0' || replacement.data[i] > '9')
            return "a replacement with a backslash before neither a digit nor another backslash";
        if ((uint32_t)(replacement.data[i] - '0') > regex->groups)
            return "a replacement that names a group which the pattern lacks";
    }
    return NULL;
}

static const char *valid_text(Regexes *regexes, Bytes text) {
    if (utf8_is_valid(text))
        return text.data;
    if (!buffer_reserve(regexes->ctx, &regexes->mended, text.size))
        return NULL;
    utf8proc_uint8_t *copy = memcpy(regexes->mended.data, text.data, text.size);
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t size = utf8proc_iterate(copy + at, (utf8proc_ssize_t)(text.size - at), &code);
        if (size > 0)
            at += (size_t)size;
        else
            copy[at++] = SUBSTITUTE;
    }
    return (const char *)copy;
}

static int run(const RegexSearch *search, Form form, size_t from, pcre2_match_context *context) {
    return (form.is_native ? pcre2_jit_match : pcre2_match)(form.code, (PCRE2_SPTR)search->valid, search->text.size,
                                                            from, PCRE2_NO_UTF_CHECK, search->regex->owner->match,
                                                            context);
}

static int count_step(pcre2_callout_block *step, void *state) {
    RegexSearch *search = state;
    const size_t position = step->current_position;
    search->steps += 1 + (max_u64(position, search->position) - min_u64(position, search->position)) / BYTES_IN_A_STEP;
    search->position = position;
    return search->steps > MOST_STEPS + (uint64_t)STEPS_FOR_EACH_BYTE * search->text.size ? PCRE2_ERROR_CALLOUT : 0;
}

// A pattern that is too large to be compiled with the calls has PCRE2's own limit alone.
static int run_counting(RegexSearch *search, size_t from) {
    Regex *regex = search->regex;
    Regexes *regexes = regex->owner;
    char problem[PROBLEM_BYTES];
    if (!regex->counting.code)
        regex->counting = compile(regex, PCRE2_AUTO_CALLOUT, problem);
    if (!regexes->stack) {
        regexes->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MOST_STACK_BYTES, NULL);
        pcre2_jit_stack_assign(regexes->hard, NULL, regexes->stack);
    }
    pcre2_set_callout(regexes->hard, count_step, search);
    return run(search, regex->counting.code ? regex->counting : regex->plain, from, regexes->hard);
}

static bool fail_search(const RegexSearch *search, int error) {
    const Regex *regex = search->regex;
    if (error == PCRE2_ERROR_NOMEMORY)
        return fail_for_memory(regex->owner->ctx);
    const size_t shown = utf8_boundary((Bytes){regex->pattern, regex->size}, SHOWN_BYTES);
    return fail(
        regex->owner->ctx, STATUS_FAILED,
        "the regular expression '%.*s%s' is past its match limit on a text of %zu bytes; avoid repeats that can take "
        "the same characters in many ways, such as (a+)+ or .*.*",
        (int)shown, regex->pattern, shown < regex->size ? "..." : "", search->text.size);
}

static bool find_from(RegexSearch *search, size_t from) {
    Regexes *regexes = search->regex->owner;
    int found = PCRE2_ERROR_MATCHLIMIT;
    if (!search->counts && search->text.size <= EASY_TEXT_BYTES)
        found = run(search, search->regex->plain, from, regexes->easy);
    if (found < PCRE2_ERROR_NOMATCH) {
        if (!search->counts && !progress_advance(regexes->ctx, 0))
            return false;
        search->counts = true;
        found = run_counting(search, from);
    }
    regexes->groups_found = found > 0 ? (size_t)found : REGEX_GROUPS;
    return found >= 0 || (found != PCRE2_ERROR_NOMATCH && fail_search(search, found));
}

bool regex_next(RegexSearch *search) {
    const size_t *bounds = pcre2_get_ovector_pointer(search->regex->owner->match);
    if (!search->valid)
        search->valid = valid_text(search->regex->owner, search->text);
    if (!search->valid || !find_from(search, search->next))
        return false;
    if (search->has_match && bounds[1] == search->next) {
        const Bytes skipped = utf8_first((Bytes){search->valid + search->next, search->text.size - search->next});
        if (!skipped.size || !find_from(search, search->next + skipped.size))
            return false;
    }
    // Older versions let \K in a lookaround move the start anywhere.
    if (bounds[0] > bounds[1] || bounds[0] < search->next)
        return fail(search->regex->owner->ctx, STATUS_FAILED, "a regular expression has \\K inside a lookaround");
    search->next = bounds[1];
    search->has_match = true;
    return true;
}

Bytes regex_group(const RegexSearch *search, size_t group) {
    const Regexes *regexes = search->regex->owner;
    const size_t *bounds = pcre2_get_ovector_pointer(regexes->match) + 2 * group;
    if (group >= regexes->groups_found || bounds[0] == PCRE2_UNSET)
        return bytes_of("");
    return (Bytes){search->text.data + bounds[0], bounds[1] - bounds[0]};
}
