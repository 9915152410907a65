#include "base/settings.h"

#include "base/context.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

Settings settings_default(void) {
    return (Settings){
        .bucket_bytes = 256 * KIB, .max_iterations = 100000, .rewrites = true, .combine = true, .shortcuts = true};
}

bool parse_size(Context *ctx, const char *what, const char *text, uint64_t *size) {
    static const char units[] = "KMGT";
    char *rest = NULL;
    double value = strtod(text, &rest);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        value *= (double)(KIB << (10 * (unit - units)));
        rest++;
    }
    const bool ends_well = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    if (!ends_well || !(value >= 1 && value < 0x1p62))
        return fail(ctx, STATUS_USAGE, "%s: '%s' is not a size; write one such as 4096, 64K, 512M or 2G", what, text);
    *size = (uint64_t)value;
    return true;
}

static bool parse_count(Context *ctx, const char *what, const char *text, uint64_t *count) {
    char *rest = NULL;
    *count = strtoull(text, &rest, 10);
    return (isdigit((unsigned char)*text) && !*rest) ||
           fail(ctx, STATUS_USAGE, "--set %s: '%s' is not a whole number", what, text);
}

// Finds `text` among `choices`, which end with NULL.
static bool choose(Context *ctx, const char *what, const char *text, const char *const *choices, unsigned *chosen) {
    char list[256] = "";
    for (unsigned i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *chosen = i;
            return true;
        }
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return fail(ctx, STATUS_USAGE, "--set %s: '%s' is not one of %s", what, text, list);
}

static bool choose_flag(Context *ctx, const char *what, const char *text, const char *no, const char *yes, bool *flag) {
    unsigned chosen = 0;
    if (!choose(ctx, what, text, (const char *const[]){no, yes, NULL}, &chosen))
        return false;
    *flag = chosen == 1;
    return true;
}

static bool choose_use(Context *ctx, const char *what, const char *text, Use *use) {
    unsigned chosen = 0;
    if (!choose(ctx, what, text, (const char *const[]){"auto", "off", "always", NULL}, &chosen))
        return false;
    *use = (Use)chosen;
    return true;
}

typedef enum {
    SETTING_JOIN,
    SETTING_ROUND_BYTES,
    SETTING_BUCKET_BYTES,
    SETTING_HASH,
    SETTING_COMBINE,
    SETTING_REWRITES,
    SETTING_SKEW,
    SETTING_WORK_BYTES,
    SETTING_SPILL,
    SETTING_MAX_ITERATIONS,
    SETTING_TEXT_BYTES,
    SETTING_OVERLAP,
    SETTING_SIEVE,
    SETTING_ORDER,
    SETTING_EAGER,
    SETTING_EARLY,
    SETTING_SHORTCUTS,
} Setting;

bool settings_apply(Context *ctx, const char *assignment) {
    static const char *const names[] = {
        "join",           "round_bytes", "bucket_bytes", "hash",  "combine", "rewrites", "skew",  "work_bytes", "spill",
        "max_iterations", "text_bytes",  "overlap",      "sieve", "order",   "eager",    "early", "shortcuts",  NULL};
    static const char *const joins[] = {"auto", "hash", "broadcast", "shares", NULL};
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail(ctx, STATUS_USAGE, "--set takes NAME=VALUE, not '%s'", assignment);
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    const char *value = equals + 1;
    Settings *settings = &ctx->settings;
    unsigned chosen = 0;
    if (!choose(ctx, "NAME", name, names, &chosen))
        return false;
    switch ((Setting)chosen) {
    case SETTING_JOIN:
        if (!choose(ctx, name, value, joins, &chosen))
            return false;
        settings->join = (JoinMethod)chosen;
        return true;
    case SETTING_SKEW:
        if (!choose(ctx, name, value, (const char *const[]){"auto", "off", "always", NULL}, &chosen))
            return false;
        settings->skew = (SkewHandling)chosen;
        return true;
    case SETTING_SIEVE: return choose_use(ctx, name, value, &settings->sieve);
    case SETTING_ORDER: return choose_use(ctx, name, value, &settings->order);
    case SETTING_EAGER: return choose_use(ctx, name, value, &settings->eager);
    case SETTING_EARLY: return choose_use(ctx, name, value, &settings->early);
    case SETTING_SHORTCUTS: return choose_flag(ctx, name, value, "off", "on", &settings->shortcuts);
    case SETTING_OVERLAP:
        if (!choose(ctx, name, value, (const char *const[]){"auto", "off", "on", NULL}, &chosen))
            return false;
        settings->overlap = (Overlap)chosen;
        return true;
    case SETTING_MAX_ITERATIONS: return parse_count(ctx, name, value, &settings->max_iterations);
    case SETTING_WORK_BYTES: return parse_size(ctx, "--set work_bytes", value, &settings->work_bytes);
    case SETTING_TEXT_BYTES: return parse_size(ctx, "--set text_bytes", value, &settings->text_bytes);
    case SETTING_SPILL: return choose_flag(ctx, name, value, "auto", "always", &settings->always_spill);
    case SETTING_ROUND_BYTES: return parse_size(ctx, "--set round_bytes", value, &settings->round_bytes);
    case SETTING_BUCKET_BYTES: return parse_size(ctx, "--set bucket_bytes", value, &settings->bucket_bytes);
    case SETTING_HASH: return choose_flag(ctx, name, value, "normal", "constant", &settings->constant_hash);
    case SETTING_REWRITES: return choose_flag(ctx, name, value, "off", "on", &settings->rewrites);
    case SETTING_COMBINE: return choose_flag(ctx, name, value, "off", "on", &settings->combine);
    }
    return true;
}
