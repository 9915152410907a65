// Most rows lie within one leaf, and go on as a batch. Only the others, the *strays*, walk the cuts one by one.
#include "reduce/near/cells/dealer.h"

#include "reduce/near/cells/hulls.h"

typedef struct {
    RowBatch rows;
    uint32_t targets[ROW_BATCH];
} Hand;

static bool hand_over(Dealer *dealer, Hand *hand) {
    const bool delivered = !hand->rows.count || dealer->deliver(dealer->state, &hand->rows, hand->targets);
    hand->rows.count = 0;
    return delivered;
}

// Leaves the targets of a stray in `leaves`, each once.
static uint32_t list_targets(Dealer *dealer, uint32_t row) {
    const bool by_hulls = !dealer->guests && spec_uses_hulls(dealer->dealing->spec);
    const uint32_t reached = cuts_list_leaves(dealer->cuts, dealer->extents, row, by_hulls, dealer->leaves);
    uint32_t count = 0;
    dealer->stamp++;
    for (uint32_t i = 0; i < reached; i++) {
        const uint32_t target = dealer->leaves[count] = cuts_targets(dealer->cuts)[dealer->leaves[i]];
        count += dealer->stamps[target] != dealer->stamp;
        dealer->stamps[target] = dealer->stamp;
    }
    return count;
}

static bool deal_strays(Dealer *dealer, const RowBatch *batch, const uint32_t *strays, uint32_t count) {
    Dealing *dealing = dealer->dealing;
    const bool issues = dealer->guests && spec_tracks(dealing->spec, dealer->side);
    Hand hand;
    RowBatch guests;
    rows_set_count(&hand.rows, 0);
    rows_set_count(&guests, 0);
    for (const uint32_t *stray = strays; stray < strays + count; stray++) {
        const uint32_t targets = list_targets(dealer, *stray);
        if (issues && targets > 1) {
            guests.rows[guests.count++] = batch->rows[*stray];
            continue;
        }
        dealing->copied += targets - (targets > 0);
        for (uint32_t i = 0; i < targets; i++) {
            hand.rows.rows[hand.rows.count] = batch->rows[*stray];
            hand.targets[hand.rows.count++] = dealer->leaves[i];
            if (hand.rows.count == ROW_BATCH && !hand_over(dealer, &hand))
                return false;
        }
    }
    return hand_over(dealer, &hand) &&
           (!guests.count || ledger_issue(&dealing->ledgers[dealer->side], &guests, NULL, dealer->guests));
}

// Gives each row its leaf, and marks the strays. False where there can be none.
static bool place_rows(Dealer *dealer, const RowBatch *rows, uint32_t *leaves, uint32_t *marks) {
    const NearSpec *spec = dealer->dealing->spec;
    Extents *extents = dealer->extents;
    const bool wanders = spec->wanders && dealer->side == LEFT;
    if (wanders && !dealer->guests) {
        double limits[ROW_BATCH];
        for (uint32_t i = 0; i < rows->count; i++) {
            limits[i] = tag_of(rows->rows[i]).limit;
            marks[i] = 1;
            leaves[i] = 0;
        }
        extents_narrow(extents, limits);
        extents_reach(extents, rows);
        return true;
    }
    (wanders ? extents_home : extents_reach)(extents, rows);
    cuts_find_leaves(dealer->cuts, extents, leaves);
    if (spec_uses_hulls(spec) && wanders)
        hulls_find_nearest(dealer->cuts, extents, leaves);
    else if (spec_uses_hulls(spec))
        hulls_add(dealer->cuts, extents, leaves);
    if (wanders || spec->dealt.sides[dealer->side].is_points)
        return false;
    cuts_mark_strays(dealer->cuts, extents, leaves, marks);
    return true;
}

// Marks the absent rows too, and tells whether any row is marked.
VECTORISED static bool mark_absent(const uint32_t *restrict present, size_t count, uint32_t kept,
                                   uint32_t *restrict marks) {
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        marks[i] = (marks[i] & kept) | (present[i] ^ 1);
        any |= marks[i];
    }
    return any;
}

static bool deal_unusual(Dealer *dealer, const RowBatch *batch, uint32_t *targets, uint32_t *marks) {
    const uint32_t *present = dealer->extents->present;
    RowSink *absent = dealer->dealing->absent[dealer->side];
    RowBatch part;
    rows_pick(batch, marks, MARK_ZERO, &part);
    (void)pick_marked(marks, MARK_ZERO, targets, batch->count, targets);
    if (part.count && !dealer->deliver(dealer->state, &part, targets))
        return false;
    rows_pick(batch, present, MARK_ZERO, &part);
    if (part.count && absent && !absent->push(absent, &part))
        return false;
    for (uint32_t i = 0; part.count && i < batch->count; i++)
        marks[i] &= present[i];
    return deal_strays(dealer, batch, marks, pick_marked(marks, MARK_NONZERO, NULL, batch->count, marks));
}

static bool deal(RowSink *sink, const RowBatch *batch) {
    Dealer *dealer = (Dealer *)sink;
    RowBatch untagged;
    if (!dealer->guests)
        rows_skip_tags(batch, &untagged);
    const RowBatch *rows = dealer->guests ? batch : &untagged;
    if (!batch->count || !extents_find(dealer->extents, rows))
        return !batch->count;
    uint32_t targets[ROW_BATCH];
    uint32_t marks[ROW_BATCH] = {0};
    const bool may_stray = place_rows(dealer, rows, targets, marks);
    cuts_find_targets(dealer->cuts, batch->count, targets);
    return mark_absent(dealer->extents->present, batch->count, may_stray, marks)
               ? deal_unusual(dealer, batch, targets, marks)
               : dealer->deliver(dealer->state, batch, targets);
}

bool dealer_init(Dealer *dealer, uint32_t target_count) {
    Context *ctx = dealer->dealing->ctx;
    dealer->sink.push = deal;
    dealer->extents = extents_create(ctx, &dealer->dealing->spec->dealt, dealer->side);
    dealer->leaves = allocate(ctx, dealer->cuts->count, sizeof *dealer->leaves);
    dealer->stamps = allocate_zeroed(ctx, target_count, sizeof *dealer->stamps);
    return dealer->extents && dealer->leaves && dealer->stamps;
}

void dealer_free(Dealer *dealer) {
    extents_free(dealer->extents);
    free(dealer->leaves);
    free(dealer->stamps);
}
