#include "front/scope/naming.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

NamesText name_list(const char *const *names, size_t count) {
    NamesText list = {""};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            continue;
        const bool fits = used + strlen(names[i]) + sizeof ", , ..." <= sizeof list.text;
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                                 fits ? names[i] : "...");
        if (!fits)
            break;
    }
    return list;
}

bool name_set_init(Arena *arena, NameSet *set, size_t count) {
    const size_t slots = next_power_of_two(2 * count + 1);
    *set = (NameSet){ARENA_NEW(arena, const char *, slots), slots - 1};
    return set->slots != NULL;
}

bool name_set_claim(NameSet *set, const char *name) {
    size_t slot = XXH3_64bits(name, strlen(name)) & set->mask;
    for (; set->slots[slot]; slot = (slot + 1) & set->mask)
        if (strcmp(set->slots[slot], name) == 0)
            return false;
    set->slots[slot] = name;
    return true;
}

// The number of the first suffix that may be free for name `index`.
static uint32_t first_suffix(const char *const *names, uint32_t index) {
    uint32_t suffix = 1;
    for (uint32_t i = 0; i < index; i++)
        suffix += strcmp(names[i], names[index]) == 0;
    return suffix < 2 ? 2 : suffix;
}

const Node *project_distinct_names(Planner *planner, const Node *input, const Expr *const *exprs,
                                   const char *const *names, uint32_t count) {
    const char **distinct = ARENA_NEW(planner->arena, const char *, count);
    NameSet taken;
    if (!distinct || !name_set_init(planner->arena, &taken, count))
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        distinct[i] = names[i];
        for (uint32_t suffix = 0; !name_set_claim(&taken, distinct[i]);) {
            suffix = suffix ? suffix + 1 : first_suffix(names, i);
            distinct[i] = arena_printf(planner->arena, "%s_%u", names[i], suffix);
            if (!distinct[i])
                return NULL;
        }
    }
    return plan_project(planner, input, exprs, distinct, count);
}

const Node *project_all(Planner *planner, const Node *input) {
    const uint32_t count = input->schema.count;
    const Expr **exprs = ARENA_NEW(planner->arena, const Expr *, count);
    const char **names = ARENA_NEW(planner->arena, const char *, count);
    if (!exprs || !names)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        names[i] = input->schema.fields[i].name;
        exprs[i] = expr_column(planner->arena, &input->schema.fields[i]);
        if (!exprs[i])
            return NULL;
    }
    return project_distinct_names(planner, input, exprs, names, count);
}
