#include "exec/near/state.h"

#include "plan/conjuncts.h"
#include "reduce/near/join/records.h"

static bool take_reply(RowSink *sink, const RowBatch *batch) {
    NearJoin *join = (NearJoin *)((char *)sink - offsetof(NearJoin, replies));
    if (join->records)
        return join->records->sink.push(&join->records->sink, batch);
    for (uint32_t i = 0; i < batch->count; i++) {
        const uint64_t ticket = load_word(batch->rows[i]);
        ledger_mark(&join->dealing.ledgers[ticket_side(ticket)], ticket);
    }
    return true;
}

static bool list_extras(NearJoin *join, Side side, JoinExtras *extras) {
    Arena *arena = join->producer->run->arena;
    const Nearness *nearness = join->spec.nearness;
    const Schema *columns = &join->producer->node->inputs[side]->schema;
    const Expr **operands = ARENA_NEW(arena, const Expr *, MOST_OPERANDS + 1);
    Schema boxed;
    Schema measured;
    if (!operands || !columns_read(arena, &nearness->ball.box, nearness->ball.box != NULL, columns, &boxed) ||
        !columns_read(arena, &nearness->distance, nearness->distance != NULL, columns, &measured))
        return false;
    const uint32_t ties = side == RIGHT ? nearness->ties.count : 0;
    Field *fields = ARENA_NEW(arena, Field, (size_t)measured.count + ties);
    for (uint32_t i = 0; fields && i < measured.count + ties; i++)
        fields[i] = i < ties ? nearness->ties.fields[i] : measured.fields[i - ties];
    *extras = (JoinExtras){operands, nearness_operands(nearness, side, operands), {fields, measured.count + ties}};
    if (boxed.count)
        join->boxes[side] = operands[extras->operand_count++] = nearness->ball.box;
    return fields != NULL;
}

static bool find_distance_columns(Arena *arena, NearSpec *spec) {
    const Schema *sides[] = {&spec->join.layouts[LEFT]->schema, &spec->join.layouts[RIGHT]->schema};
    Field *fields = ARENA_NEW(arena, Field, (size_t)sides[LEFT]->count + sides[RIGHT]->count);
    uint32_t count = 0;
    for (Side side = LEFT; fields && side <= RIGHT; side++)
        for (uint32_t i = 0; i < sides[side]->count; i++)
            if (sides[side]->fields[i].id != NO_COLUMN)
                fields[count++] = sides[side]->fields[i];
    const Expr *const *distance = &spec->nearness->distance;
    return fields &&
           columns_read(arena, distance, *distance != NULL, &(Schema){fields, count}, &spec->distance_columns);
}

bool near_specify(NearJoin *join) {
    static const Field ticket = {.id = NO_COLUMN, .type = {.kind = TYPE_UINT64}};
    const Producer *producer = join->producer;
    Run *run = producer->run;
    NearSpec *spec = &join->spec;
    JoinExtras extras[2];
    spec->nearness = spec->searched.nearness = producer->stage->nearness;
    if (!list_extras(join, LEFT, &extras[LEFT]) || !list_extras(join, RIGHT, &extras[RIGHT]) ||
        !join_specify(run->arena, producer->stage, extras, &spec->join, join->inputs))
        return false;
    spec->tickets = row_layout(run->arena, &(Schema){&ticket, 1}, 0);
    join->replies.push = take_reply;
    join->dealing = (Dealing){.ctx = run->ctx, .spec = spec};
    for (Side side = LEFT; side <= RIGHT; side++) {
        const RowLayout *layout = spec->join.layouts[side];
        SideGeometry *rows = &spec->searched.sides[side];
        join->inputs[side].producer = producer->inputs[side];
        join->dealing.ledgers[side] = (Ledger){.ctx = run->ctx, .side = side, .layout = layout};
        spec->tagged[side] = tagged_layout(run->arena, layout);
        rows->layout = layout;
        rows->exprs = join->inputs[side].exprs;
        for (; join->boxes[side] && rows->box_items < type_items(join->boxes[side]->type); rows->box_items++)
            rows->box[rows->box_items] = geometry_item(rows, join->boxes[side], rows->box_items);
    }
    return !failed(run->ctx) &&
           (!spec_chooses(spec) || (find_distance_columns(run->arena, spec) && records_specify(run->arena, spec)));
}

void near_arrange(NearJoin *join, Side indexed, Side carrier, bool wanders) {
    NearSpec *spec = &join->spec;
    spec->indexed = indexed;
    spec->wanders = wanders;
    geometry_arrange(&spec->searched, other_side(indexed));
    geometry_give_radius(&spec->searched, other_side(indexed));
    spec->dealt = spec->searched;
    spec->dealt.is_rough = !wanders;
    if (!wanders)
        geometry_arrange(&spec->dealt, carrier);
}
