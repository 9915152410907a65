// The search of a tree, for one width of vectors. A packets_*.c defines what differs, and includes this.
//
// Queries that lie close go down the tree together as a *packet*, one in each lane. On the way down, a child is only
// tested on the axis where it parts from the other, against the span of the whole packet. A leaf, or a child that had
// to wait, is entered if any query reaches its box. Each row of a leaf is measured against all at once. So a packet
// costs little more than its queries would alone, and usually little more than one.
//
// Few packets reach a face of a periodic box, and the others search as if space were open.
//
// For the nearest rows, each lane keeps the least squares that it has met, and its reach shrinks to the last of them.
// The nearer child goes first. Rows that were within reach when they were met are measured again at the end.
#include "reduce/near/index/tree.h"

#include <float.h>
#include <math.h>

// Up to so many least squares are kept in vectors, and more in a heap for each lane.
enum { PACKET = VECTORS * WIDTH, MOST_IN_VECTORS = 24 };

static const size_t NO_BRANCH = SIZE_MAX;

#define EACH_VECTOR _Pragma("GCC unroll 4") for (size_t v = 0; v < form.vectors; v++)

#ifndef PICKS_AT_ONCE
#define PICKS_AT_ONCE false

// Copies the values of the lanes that have their bit set.
ALWAYS_INLINE void lanes_pick(size_t vectors, uint32_t lanes, const uint32_t *values, uint32_t *picked) {
    (void)vectors;
    for (; lanes; lanes &= lanes - 1)
        *picked++ = values[__builtin_ctz(lanes)];
}
#endif

// What the code is specialised for.
typedef struct {
    size_t vectors; // that a packet fills
    size_t ball_axes, bands;
    bool has_radii; // the indexed rows may
    bool is_periodic;
    bool seeks_nearest;
} Form;

typedef struct {
    Lanes centres[MOST_AXES][VECTORS];
    Lanes ends[MOST_AXES][2][VECTORS];
    Lanes radii[VECTORS];
    Lanes limits[VECTORS];        // beyond which no row can be among the nearest
    Lanes squared_reach[VECTORS]; // for rows without a radius
    Lanes errors[VECTORS];
    Lanes least[MOST_IN_VECTORS][VECTORS]; // squares, ascending
    double spans[MOST_AXES][2];            // by axis: of the centres, or of the stretches
    double longest_radius;
    double reach; // the farthest from its centre at which any lane can find a centre
    uint32_t queries[PACKET];
    uint32_t found[PACKET];
    uint32_t active; // a bit for each lane that still searches
    size_t hit_count;
    Tree *tree;
    const Search *search;
    Candidates *candidates;
} Packet;

TARGET ALWAYS_INLINE Lanes spread(double value) {
    return value - (Lanes){0};
}

TARGET ALWAYS_INLINE void load_lanes(Form form, const double *values, const uint32_t *queries, Lanes *lanes) {
    const size_t last = form.vectors * WIDTH - 1;
    if (queries[last] - queries[0] == last && queries[last] != queries[last - 1]) { // they adjoin
        EACH_VECTOR memcpy(&lanes[v], values + queries[0] + v * WIDTH, sizeof *lanes);
        return;
    }
    for (size_t lane = 0; lane <= last; lane++)
        lanes[lane / WIDTH][lane % WIDTH] = values[queries[lane]];
}

TARGET ALWAYS_INLINE double lanes_end(Form form, const Lanes *lanes, bool is_greatest) {
    Lanes ends = lanes[0];
    EACH_VECTOR ends = is_greatest ? lanes_max(ends, lanes[v]) : lanes_min(ends, lanes[v]);
    double end = ends[0];
#pragma GCC unroll WIDTH
    for (size_t lane = 1; lane < WIDTH; lane++)
        end = (is_greatest ? ends[lane] > end : ends[lane] < end) ? ends[lane] : end;
    return end;
}

TARGET ALWAYS_INLINE void lower_limit(Packet *packet, size_t v, Lanes limit) {
    limit = packet->limits[v] = lanes_min(packet->limits[v], limit);
    packet->squared_reach[v] = lanes_min(packet->squared_reach[v], limit * limit);
}

// Spare lanes repeat the last query, and are never active.
TARGET ALWAYS_INLINE void fill_packet(Packet *packet, Form form, const uint32_t *queries, size_t count) {
    const Extents *extents = packet->search->extents;
    if (count == PACKET)
        memcpy(packet->queries, queries, sizeof packet->queries);
    for (size_t lane = 0; count < PACKET && lane < PACKET; lane++)
        packet->queries[lane] = queries[min_u64(lane, count - 1)];
    memset(packet->found, 0, sizeof packet->found);
    packet->active = (1U << count) - 1;
    for (size_t axis = 0; axis < form.ball_axes; axis++) {
        load_lanes(form, extents->centres + axis * AXIS_STRIDE, packet->queries, packet->centres[axis]);
        packet->spans[axis][0] = lanes_end(form, packet->centres[axis], false);
        packet->spans[axis][1] = lanes_end(form, packet->centres[axis], true);
    }
    for (size_t band = 0; band < form.bands; band++) {
        const bool is_real = extents->geometry->nearness->bands[band].is_real;
        const size_t at = (form.ball_axes + band) * AXIS_STRIDE;
        double ends[2][PACKET];
        for (size_t lane = 0; lane < PACKET; lane++) {
            ends[0][lane] = place_of_key(extents->lows[at + packet->queries[lane]], is_real);
            ends[1][lane] = place_of_key(extents->highs[at + packet->queries[lane]], is_real);
        }
        memcpy(packet->ends[band], ends, sizeof ends);
        for (size_t end = 0; end < 2; end++)
            packet->spans[form.ball_axes + band][end] = lanes_end(form, packet->ends[band][end], end);
    }
    load_lanes(form, extents->radii, packet->queries, packet->radii);
    EACH_VECTOR packet->radii[v] = lanes_min(packet->radii[v], spread(LONGEST_RADIUS));
    packet->longest_radius = lanes_end(form, packet->radii, true);
    EACH_VECTOR packet->squared_reach[v] = packet->radii[v] * packet->radii[v];
    if (!form.seeks_nearest)
        return;
    load_lanes(form, extents->errors, packet->queries, packet->errors);
    load_lanes(form, packet->search->limits, packet->queries, packet->limits);
    EACH_VECTOR lower_limit(packet, v, spread(LONGEST_RADIUS));
}

// The lanes that reach an extent or a box, given the rest of it from its radius on. A square becomes infinite where it
// says nothing of how far the nearest rows are.
TARGET ALWAYS_INLINE uint32_t lanes_reaching(const Packet *packet, Form form, const double *rest, Lanes *squares) {
    uint32_t lanes = 0;
    EACH_VECTOR {
        Lanes reach = packet->radii[v] + rest[0];
        if (form.seeks_nearest)
            reach = lanes_min(reach, packet->limits[v]);
        const Lanes most = form.has_radii ? reach * reach : packet->squared_reach[v];
        for (size_t band = 0; band < form.bands; band++) {
            squares[v] = lanes_keep(packet->ends[band][0][v], spread(rest[2 * band + 2]), squares[v]);
            squares[v] = lanes_keep(spread(rest[2 * band + 1]), packet->ends[band][1][v], squares[v]);
        }
        lanes |= lanes_at_most(squares[v], most) << v * WIDTH;
        if (form.has_radii)
            squares[v] = lanes_keep(squares[v], most, squares[v]);
    }
    return lanes & packet->active;
}

TARGET ALWAYS_INLINE uint32_t lanes_in_box(const Packet *packet, Form form, const double *box) {
    Lanes squares[VECTORS];
    EACH_VECTOR {
        Lanes square = {0};
#pragma GCC unroll 3
        for (size_t axis = 0; axis < form.ball_axes; axis++) {
            const Lanes below = box[2 * axis] - packet->centres[axis][v];
            const Lanes above = packet->centres[axis][v] - box[2 * axis + 1];
            Lanes gap = lanes_max(below, above);
            if (form.is_periodic)
                gap = lanes_min(gap, packet->tree->geometry->box[axis] + lanes_min(below, above));
            gap = lanes_max(gap, spread(0));
            square = lanes_add_square(square, gap);
        }
        squares[v] = square;
    }
    return lanes_reaching(packet, form, box + 2 * form.ball_axes, squares);
}

TARGET ALWAYS_INLINE uint32_t measure(const Packet *packet, Form form, size_t place, Lanes *squares) {
    const double *extent = (const double *)packet->tree->extents.data + place * extent_size(form.ball_axes, form.bands);
    EACH_VECTOR {
        Lanes square = {0};
#pragma GCC unroll 3
        for (size_t axis = 0; axis < form.ball_axes; axis++) {
            Lanes gap = packet->centres[axis][v] - extent[axis];
            if (form.is_periodic) {
                gap = lanes_max(gap, -gap);
                gap = lanes_min(gap, packet->tree->geometry->box[axis] - gap);
            }
            square = lanes_add_square(square, gap);
        }
        squares[v] = square;
    }
    return lanes_reaching(packet, form, extent + form.ball_axes, squares);
}

TARGET ALWAYS_INLINE bool offer(Packet *packet, Form form, size_t place, uint32_t lanes) {
    Candidates *candidates = packet->candidates;
    if (candidates->count + PACKET > BATCH_ROWS && !candidates->flush(candidates))
        return false;
    const uint32_t item = ((const uint32_t *)packet->tree->arranger.order.data)[place];
    const uint32_t count = candidates->count;
    for (size_t lane = 0; lane < form.vectors * WIDTH; lane++)
        candidates->items[count + lane] = item;
    lanes_pick(form.vectors, lanes, packet->queries, candidates->queries + count);
    candidates->count = count + (uint32_t)__builtin_popcount(lanes);
    return true;
}

TARGET ALWAYS_INLINE bool take_leaf(Packet *packet, Form form, const Branch *leaf) {
    const bool seeks_some = packet->search->seeking == SEEK_SOME;
    for (size_t place = leaf->first, end = leaf->end; place < end && packet->active; place++) {
        Lanes squares[VECTORS];
        uint32_t lanes = measure(packet, form, place, squares);
        if ((PICKS_AT_ONCE || lanes) && !offer(packet, form, place, lanes))
            return false;
        for (; seeks_some && lanes; lanes &= lanes - 1)
            if (++packet->found[__builtin_ctz(lanes)] == packet->search->most)
                packet->active &= ~(lanes & -lanes);
    }
    return true;
}

// Each lane's heap has its greatest square first, once it is full.
static void heap_take(double *heap, uint32_t *count, uint32_t most, double square) {
    uint32_t at = *count;
    if (at < most) {
        for (++*count; at && heap[(at - 1) / 2] < square; at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else if (square < heap[0]) {
        at = 0;
        for (uint32_t child = 1; child < most; at = child, child = 2 * at + 1) {
            child += child + 1 < most && heap[child + 1] > heap[child];
            if (heap[child] <= square)
                break;
            heap[at] = heap[child];
        }
    } else {
        return;
    }
    heap[at] = square;
}

// The last of each lane's least squares, or infinity while it has too few.
TARGET ALWAYS_INLINE void last_squares(const Packet *packet, Form form, uint32_t most, Lanes *squares) {
    double tops[PACKET];
    for (size_t lane = 0; most > MOST_IN_VECTORS && lane < PACKET; lane++)
        tops[lane] =
            packet->found[lane] < most ? (double)INFINITY : ((const double *)packet->tree->heaps.data)[lane * most];
    if (most > MOST_IN_VECTORS)
        memcpy(squares, tops, sizeof tops);
    else
        EACH_VECTOR squares[v] = packet->least[most - 1][v];
}

TARGET ALWAYS_INLINE void weigh_rows(Packet *packet, Form form, size_t first, size_t end, uint32_t most) {
    uint32_t *hits = (uint32_t *)packet->tree->hits.data;
    size_t count = packet->hit_count;
    for (size_t place = first; place < end; place++) {
        Lanes squares[VECTORS];
        uint32_t lanes = measure(packet, form, place, squares);
        hits[count] = (uint32_t)place;
        count += lanes != 0;
        for (size_t i = 0; most <= MOST_IN_VECTORS && i < most; i++)
            EACH_VECTOR {
                const Lanes kept = packet->least[i][v];
                packet->least[i][v] = lanes_min(kept, squares[v]);
                squares[v] = lanes_max(kept, squares[v]);
            }
        for (; most > MOST_IN_VECTORS && lanes; lanes &= lanes - 1) {
            const size_t lane = (size_t)__builtin_ctz(lanes);
            heap_take((double *)packet->tree->heaps.data + lane * most, &packet->found[lane], most,
                      squares[lane / WIDTH][lane % WIDTH]);
        }
    }
    packet->hit_count = count;
}

// Of the rows of a run, which are equally far, only the first can be among the nearest.
TARGET ALWAYS_INLINE void weigh_leaf(Packet *packet, Form form, const Branch *leaf, double scale) {
    const uint32_t most = packet->search->most;
    const uint32_t *run_ends = (const uint32_t *)packet->tree->run_ends.data;
    if (most == 1 && leaf->end - leaf->first <= LEAF_SIZE)
        weigh_rows(packet, form, leaf->first, leaf->end, 1);
    else
        for (size_t first = leaf->first, end = 0; first < leaf->end; first = end) {
            const bool has_runs = leaf->end - leaf->first > LEAF_SIZE;
            end = has_runs ? run_ends[first] : leaf->end;
            weigh_rows(packet, form, first, has_runs ? min_u64(end, first + most) : end, most);
        }
    Lanes squares[VECTORS];
    last_squares(packet, form, most, squares);
    EACH_VECTOR lower_limit(packet, v, lanes_sqrt(squares[v]) * scale + 2 * packet->errors[v]);
    const double limit = lanes_end(form, packet->limits, true);
    packet->reach = limit < packet->reach ? limit : packet->reach;
}

TARGET ALWAYS_INLINE bool offer_nearest(Packet *packet, Form form, size_t count) {
    const Search *search = packet->search;
    const uint32_t *hits = (const uint32_t *)packet->tree->hits.data;
    Lanes squares[VECTORS];
    for (size_t i = 0; i < packet->hit_count; i++) {
        const uint32_t lanes = measure(packet, form, hits[i], squares);
        if ((PICKS_AT_ONCE || lanes) && !offer(packet, form, hits[i], lanes))
            return false;
    }
    last_squares(packet, form, search->most, squares);
    uint32_t full = 0;
    EACH_VECTOR full |= lanes_at_most(squares[v], spread(DBL_MAX)) << v * WIDTH;
    for (size_t lane = 0; lane < count; lane++) {
        search->stopped[packet->queries[lane]] = full >> lane & 1;
        search->limits[packet->queries[lane]] = packet->limits[lane / WIDTH][lane % WIDTH];
    }
    return true;
}

// Whether to enter the second child first: it is nearer to the packet or, if that spans both, to the first of `lanes`.
TARGET ALWAYS_INLINE bool turns(const Packet *packet, size_t axis, const double *parting, const double *gaps,
                                uint32_t lanes) {
    const size_t lane = (size_t)__builtin_ctz(lanes);
    if (gaps[0] > 0 || gaps[1] > 0)
        return gaps[1] < gaps[0];
    return 2 * packet->centres[axis][lane / WIDTH][lane % WIDTH] > parting[0] + parting[1];
}

// Goes down from `at` to a leaf, and leaves the children that it passes by on the stack. NO_BRANCH where it reaches
// none.
TARGET ALWAYS_INLINE size_t go_down(const Packet *packet, Form form, size_t at, uint32_t lanes, Waiting **top) {
    const Branch *branches = (const Branch *)packet->tree->arranger.branches.data;
    const double *boxes = (const double *)packet->tree->boxes.data;
    const size_t size = box_size(form.ball_axes, form.bands);
    for (size_t second = 0; (second = branches[at].second);) {
        const size_t axis = branches[at].axis;
        const bool is_band = form.bands && axis >= form.ball_axes;
        const double *parting = boxes + (at + 1) * size - 2;
        const double *span = packet->spans[axis];
        const double reach = is_band ? 0 : packet->reach;
        double gaps[] = {span[0] - parting[0], parting[1] - span[1]};
        // The other way round a box is at least as far as its face.
        for (size_t child = 0; form.is_periodic && !is_band && child < 2; child++) {
            const double box = packet->tree->geometry->box[axis];
            const double to_face = !child ? box - span[1] : box < (double)INFINITY ? span[0] : box;
            gaps[child] = to_face < gaps[child] ? to_face : gaps[child];
        }
        if (gaps[1] > reach) {
            if (gaps[0] > reach)
                return NO_BRANCH;
            at++;
        } else if (gaps[0] > reach) {
            at = second;
        } else if (form.seeks_nearest && !is_band && turns(packet, axis, parting, gaps, lanes)) {
            *(*top)++ = (Waiting){at + 1, gaps[0]};
            at = second;
        } else {
            *(*top)++ = (Waiting){second, gaps[1]};
            at++;
        }
    }
    return at;
}

TARGET ALWAYS_INLINE bool send_packet(Packet *packet, Form form, uint32_t root, double scale) {
    const Tree *tree = packet->tree;
    const Branch *branches = (const Branch *)tree->arranger.branches.data;
    const double *boxes = (const double *)tree->boxes.data;
    const size_t size = box_size(form.ball_axes, form.bands);
    Waiting *const stack = (Waiting *)tree->stack.data;
    Waiting *top = stack;
    packet->hit_count = 0;
    for (size_t i = 0; form.seeks_nearest && i < min_u64(packet->search->most, MOST_IN_VECTORS); i++)
        EACH_VECTOR packet->least[i][v] = spread(INFINITY);
    uint32_t lanes = packet->active;
    for (size_t at = root;;) {
        at = go_down(packet, form, at, lanes, &top);
        if (at != NO_BRANCH && lanes_in_box(packet, form, boxes + at * size)) {
            if (form.seeks_nearest)
                weigh_leaf(packet, form, &branches[at], scale);
            else if (!take_leaf(packet, form, &branches[at]))
                return false;
        }
        for (lanes = 0; !lanes;) {
            if (top == stack)
                return true;
            at = (--top)->branch;
            if (!form.seeks_nearest || top->gap <= packet->reach)
                lanes = branches[at].second ? lanes_in_box(packet, form, boxes + at * size) : 1;
        }
    }
}

TARGET ALWAYS_INLINE bool reaches_face(const Packet *packet, Form form) {
    bool reaches = false;
    for (size_t axis = 0; axis < form.ball_axes; axis++) {
        const double box = packet->tree->geometry->box[axis];
        reaches |= box < (double)INFINITY &&
                   ((packet->spans[axis][0] <= packet->reach) | (box - packet->spans[axis][1] <= packet->reach));
    }
    return reaches;
}

// How far the nearest rows are is known only afterwards, so that search may be done again.
TARGET ALWAYS_INLINE bool send_round(Packet *packet, Form form, uint32_t root, size_t count, double scale) {
    const Form open = {form.vectors, form.ball_axes, form.bands, form.has_radii, false, form.seeks_nearest};
    const double *box = (const double *)packet->tree->boxes.data + root * box_size(form.ball_axes, form.bands);
    packet->reach = packet->longest_radius + box[2 * form.ball_axes];
    if (form.seeks_nearest || !form.is_periodic || !reaches_face(packet, form)) {
        if (!send_packet(packet, open, root, scale))
            return false;
        if (!form.seeks_nearest)
            return true;
        if (!form.is_periodic || !reaches_face(packet, form))
            return offer_nearest(packet, open, count);
        memset(packet->found, 0, sizeof packet->found);
    }
    const Form periodic = {form.vectors, form.ball_axes, form.bands, form.has_radii, true, form.seeks_nearest};
    return send_packet(packet, periodic, root, scale) &&
           (!form.seeks_nearest || offer_nearest(packet, periodic, count));
}

TARGET ALWAYS_INLINE bool search_in_form(Packet *packet, Form form) {
    const Search *search = packet->search;
    const Arranger *arranger = &packet->tree->arranger;
    const uint32_t *starts = (const uint32_t *)arranger->group_starts.data;
    const double scale = 1 + 2 * ball_rounding(&packet->tree->geometry->nearness->ball);
    for (size_t first = 0, count = 0; first < search->count; first += count) {
        const uint32_t *queries = search->queries + first;
        const uint32_t group = search->groups[queries[0]];
        count = min_u64(form.vectors * WIDTH, search->count - first);
        while (search->groups[queries[count - 1]] != group)
            count--;
        const bool has_rows = starts[group] < starts[group + 1];
        for (size_t lane = 0; !has_rows && search->seeking != SEEK_ALL && lane < count; lane++)
            search->stopped[queries[lane]] = 0;
        if (!has_rows)
            continue;
        fill_packet(packet, form, queries, count);
        if (!send_round(packet, form, ((const uint32_t *)arranger->roots.data)[group], count, scale))
            return false;
        for (size_t lane = 0; search->seeking == SEEK_SOME && lane < count; lane++)
            search->stopped[queries[lane]] = !(packet->active >> lane & 1);
    }
    return true;
}

#define SEARCH_FOR(name, ...)                                                                                          \
    TARGET __attribute__((noinline)) static bool name(Packet *packet, bool is_periodic) {                              \
        return packet->search->seeking == SEEK_NEAREST                                                                 \
                   ? search_in_form(packet, (Form){__VA_ARGS__, is_periodic, true})                                    \
                   : search_in_form(packet, (Form){__VA_ARGS__, is_periodic, false});                                  \
    }

SEARCH_FOR(search_plane, VECTORS, 2, 0, false)
SEARCH_FOR(search_space, VECTORS, 3, 0, false)
SEARCH_FOR(search_balls, VECTORS, 3, 0, true)
SEARCH_FOR(search_any, VECTORS, packet->tree->geometry->ball_axes, packet->tree->geometry->nearness->band_count, true)

// Few queries lie far apart, and a lane would seldom share a row with the others.
TARGET __attribute__((noinline)) static bool search_sparsely(Packet *packet, bool is_periodic) {
    return search_in_form(packet, (Form){1, 3, 0, false, is_periodic, false});
}

TARGET bool SEARCHER(Tree *tree, const Search *search, Candidates *candidates) {
    const Geometry *geometry = tree->geometry;
    const size_t heap = search->most > MOST_IN_VECTORS ? search->most : 0;
    if (search->seeking == SEEK_NEAREST &&
        !(buffer_reserve(tree->ctx, &tree->hits, ((size_t)tree->arranger.count + 1) * sizeof(uint32_t)) &&
          buffer_reserve(tree->ctx, &tree->heaps, heap * PACKET * sizeof(double))))
        return false;
    Packet packet = {.tree = tree, .search = search, .candidates = candidates};
    const bool has_radii = geometry->sides[other_side(search->extents->side)].has_radius;
    const uint32_t axes = geometry->axes == geometry->ball_axes ? geometry->axes : 0;
    if (axes == 3 && has_radii)
        return search_balls(&packet, geometry->is_periodic);
    if (axes == 3)
        return (tree->arranger.leaf_size > LEAF_SIZE ? search_sparsely : search_space)(&packet, geometry->is_periodic);
    return (axes == 2 && !has_radii ? search_plane : search_any)(&packet, geometry->is_periodic);
}
