#include "base/names.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_COMPARED = 128 };

static NameMatch find_with(int (*compare)(const char *, const char *), const char *wanted, const char *const *names,
                           size_t count, size_t *index) {
    NameMatch match = NAME_MISSING;
    for (size_t i = 0; i < count; i++) {
        if (!names[i] || compare(names[i], wanted) != 0)
            continue;
        if (match == NAME_FOUND)
            return NAME_AMBIGUOUS;
        match = NAME_FOUND;
        *index = i;
    }
    return match;
}

NameMatch name_find(const char *wanted, const char *const *names, size_t count, size_t *index) {
    const NameMatch exact = find_with(strcmp, wanted, names, count, index);
    return exact != NAME_MISSING ? exact : find_with(strcasecmp, wanted, names, count, index);
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, changes and swaps of neighbours that turn one name into the other, ignoring case.
static size_t edit_distance(const char *a, const char *b) {
    const size_t a_size = strnlen(a, LONGEST_COMPARED);
    const size_t b_size = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = min_u64(min_u64(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = min_u64(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

const char *name_nearest(const char *wanted, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t best = min_u64(strlen(wanted), strlen(wanted) / 3 + 2);
    for (size_t i = 0; i < count; i++) {
        const size_t distance = names[i] ? edit_distance(wanted, names[i]) : best;
        if (distance < best) {
            best = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

bool name_is_slip(const char *typed, const char *meant) {
    return edit_distance(typed, meant) <= 1;
}
