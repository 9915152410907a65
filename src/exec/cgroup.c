#include "exec/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The limit that one group's folder sets, or 0 for none.
typedef uint64_t ReadLimit(const char *folder, bool is_version_1);

// 0 for "max", for -1 and for a missing file. `field` counts from 0.
static uint64_t number_in_file(const char *folder, const char *name, int field) {
    char text[3 * PATH_MAX];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const char *word = fgets(text, sizeof text, file);
    (void)fclose(file);
    for (int i = 0; word && i < field; i++)
        word = strchr(word + 1, ' ');
    const long long number = word ? strtoll(word, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t read_memory(const char *folder, bool is_version_1) {
    return number_in_file(folder, is_version_1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static uint64_t read_cores(const char *folder, bool is_version_1) {
    const uint64_t quota = number_in_file(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    const uint64_t period =
        is_version_1 ? number_in_file(folder, "cpu.cfs_period_us", 0) : number_in_file(folder, "cpu.max", 1);
    if (quota == 0 || period == 0)
        return 0;
    return quota < period ? 1 : quota / period;
}

// `list` has commas between its names, and ends in a colon.
static bool lists(const char *list, const char *name) {
    for (size_t size = 0; *list != ':'; list += size + (list[size] == ',')) {
        size = strcspn(list, ",:");
        if (size == strlen(name) && strncmp(list, name, size) == 0)
            return true;
    }
    return false;
}

// A line of `membership` is NUMBER:CONTROLLERS:GROUP, and version 2 names no controllers.
static uint64_t least_limit(const char *membership, const char *mount, const char *controller, ReadLimit *read_limit) {
    uint64_t least = UINT64_MAX;
    char line[PATH_MAX];
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;
    while (fgets(line, sizeof line, file)) {
        const char *before = strchr(line, ':');
        char *after = before ? strchr(before + 1, ':') : NULL;
        const bool is_version_1 = after && after != before + 1;
        if (!after || (is_version_1 && !lists(before + 1, controller)))
            continue;
        char *group = after + 1;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            char folder[2 * PATH_MAX];
            *end = '\0';
            (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, is_version_1 ? controller : "", group);
            const uint64_t limit = read_limit(folder, is_version_1);
            least = limit && limit < least ? limit : least;
        }
    }
    (void)fclose(file);
    return least;
}

uint64_t cgroup_memory_bytes(const char *membership, const char *mount) {
    return least_limit(membership, mount, "memory", read_memory);
}

uint64_t cgroup_cores(const char *membership, const char *mount) {
    return least_limit(membership, mount, "cpu", read_cores);
}
