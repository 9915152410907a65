#include "stages/sieving.h"

#include <math.h>

enum { DEEPEST_LOOK = 12 };

// Below the first, a join is quick as it is. Above the second, a sieve misses the cache as often as the join would.
static const double LEAST_REACH = 1 << 16;
static const double MOST_SOURCE_ROWS = 1 << 22;

// A whole table often has a partner for every row, so it must be smaller than the rows that a filter has chosen.
static const double CHOSEN_ROWS_RATIO = 0.75;
static const double WHOLE_TABLE_RATIO = 8;

static bool is_plain_integer(Type type) {
    return kind_is_integer(type.kind) && type_equal(type, scalar_type(type.kind));
}

const Expr *sieve_column(const Expr *key) {
    while (key->kind == EXPR_CONVERT && is_plain_integer(key->type) && is_plain_integer(key->operands[0]->type) &&
           (key->mode == CONVERT_OR_NULL || type_holds(key->type, key->operands[0]->type)))
        key = key->operands[0];
    return key->kind == EXPR_COLUMN && sieve_takes(key->type) ? key : NULL;
}

bool sieve_takes_key(const Stage *join, uint32_t key) {
    return sieve_column(join->inputs[LEFT].keys[key]) && sieve_column(join->inputs[RIGHT].keys[key]);
}

static bool is_key_column(const Stage *join, Side side, ColumnId column) {
    for (uint32_t key = 0; key < join->inputs->key_count; key++)
        if (sieve_takes_key(join, key) && sieve_column(join->inputs[side].keys[key])->column == column)
            return true;
    return false;
}

static bool passes_join(const Stage *join, Side side, SieveTest *test) {
    const JoinKind kind = join->node->join.kind;
    if (schema_has(&join->inputs[side].map->node->schema, test->column))
        // A partner that is chosen and then dropped is not replaced by the next best.
        return !join_keeps_unmatched(kind, other_side(side)) &&
               !(join->node->join.nearest && side == RIGHT && !is_key_column(join, side, test->column));
    for (uint32_t key = 0; (kind == JOIN_INNER || kind == JOIN_SEMI) && key < join->inputs->key_count; key++)
        if (sieve_takes_key(join, key) &&
            sieve_column(join->inputs[other_side(side)].keys[key])->column == test->column) {
            // The column's own side is as strict as need be.
            *test = (SieveTest){.sieve = test->sieve, .column = sieve_column(join->inputs[side].keys[key])->column};
            return true;
        }
    return false;
}

// Whether every call partitions by the column.
static bool partitions_by(const Node *window, ColumnId column) {
    uint32_t key = 0;
    while (key < window->window.key_count &&
           window->inputs[0]->schema.fields[window->window.keys[key].column].id != column)
        key++;
    for (uint32_t i = 0; i < window->window.call_count; i++)
        if (key >= window->window.calls[i].partition_count)
            return false;
    return key < window->window.key_count;
}

static bool passes_stage(const Stage *stage, uint32_t input, SieveTest *test) {
    if (stage->kind == STAGE_JOIN || stage->kind == STAGE_NEAR)
        return passes_join(stage, (Side)input, test);
    test->is_strict = true;
    if (stage->kind == STAGE_SORT)
        return stage->node->sort.wanted == NO_LIMIT;
    if (stage->kind == STAGE_WINDOW)
        return partitions_by(stage->node, test->column);
    if (stage->kind != STAGE_AGGREGATE && stage->kind != STAGE_GROUP_LIMIT && stage->kind != STAGE_SET)
        return false;
    // The first columns of these stages are the keys of their inputs.
    const uint32_t position = schema_position(&stage->node->schema, test->column);
    const Expr *key = position < stage->inputs[input].key_count ? stage->inputs[input].keys[position] : NULL;
    if (!key || key->kind != EXPR_COLUMN || !type_equal(key->type, stage->node->schema.fields[position].type))
        return false;
    test->column = key->column;
    return true;
}

bool sieve_passes(const Map *map, uint32_t input, SieveTest *test) {
    if (map->stage)
        return passes_stage(map->stage, input, test);
    const uint32_t position = schema_position(&map->node->schema, test->column);
    const Expr *column = map->kind == MAP_PROJECT ? sieve_column(map->node->exprs[position]) : NULL;
    if (column)
        test->column = column->column;
    if (map->kind == MAP_CONCAT)
        test->column = map->inputs[input]->node->schema.fields[position].id;
    return column || map->kind == MAP_CONCAT || map->kind == MAP_FILTER;
}

// Notes the most rows at any place on a sieve's way down, and the largest scan there.
static void follow(const Map *map, ColumnId column, uint32_t depth_left, SieveReach *reach) {
    const Stage *stage = map->stage;
    reach->rows = fmax(reach->rows, map->planned.size.rows);
    if (map->scan && (!reach->scan || map->scan->scan.projection->rows > reach->scan->scan.projection->rows)) {
        reach->scan = map->scan;
        reach->column = column;
    }
    for (uint32_t i = 0; depth_left && i < (stage ? stage->input_count : map->input_count); i++) {
        SieveTest test = {.column = column};
        if (sieve_passes(map, i, &test))
            follow(stage ? stage->inputs[i].map : map->inputs[i], test.column, depth_left - 1, reach);
    }
}

SieveReach sieve_reach(const Map *map, ColumnId column) {
    SieveReach reach = {0};
    follow(map, column, DEEPEST_LOOK, &reach);
    return reach;
}

static double weight_as_source(const Estimate *source) {
    return source->rows * (source->rows < source->most_rows ? CHOSEN_ROWS_RATIO : WHOLE_TABLE_RATIO);
}

bool sieving_pays(const Context *ctx, const Estimate *source, double reach) {
    return ctx->settings.sieve == USE_ALWAYS ||
           (reach >= LEAST_REACH && source->rows <= MOST_SOURCE_ROWS && weight_as_source(source) <= reach);
}

bool sieving_choose(const Context *ctx, const Stage *stage, const double shares[2], Sieving *sieving) {
    if ((stage->kind != STAGE_JOIN && stage->kind != STAGE_NEAR) || stage->node->varies ||
        ctx->settings.sieve == USE_OFF)
        return false;
    Estimate sizes[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        sizes[side] = stage->inputs[side].map->planned.size;
        sizes[side].rows *= shares[side];
    }
    Side source = weight_as_source(&sizes[LEFT]) < weight_as_source(&sizes[RIGHT]) ? LEFT : RIGHT;
    for (uint32_t turn = 0; turn < COUNT_OF(sizes); turn++, source = other_side(source)) {
        const StageInput *target = &stage->inputs[other_side(source)];
        *sieving = (Sieving){source, -1};
        for (uint32_t key = 0; key < target->key_count; key++)
            if (sieve_takes_key(stage, key))
                sieving->reach =
                    fmax(sieving->reach, shares[other_side(source)] *
                                             sieve_reach(target->map, sieve_column(target->keys[key])->column).rows);
        if (sieving->reach >= 0 && !join_keeps_unmatched(stage->node->join.kind, other_side(source)) &&
            sieving_pays(ctx, &sizes[source], sieving->reach))
            return true;
    }
    return false;
}
