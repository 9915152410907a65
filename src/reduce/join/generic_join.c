// A depth-first search that binds one attribute at a time, in the order of the tries' levels.
//
// At each depth, every relation stands at a range of nodes: its rows that agree with the attributes bound so far. Those
// with the next attribute each offer an ascending list of ids. One of them, the driver, is walked in chunks, and each
// id is sought in the other lists. For an id that all have, those relations step down to its children, and the search
// goes deeper. Once all attributes are bound the ranges are rows, and their product is a part of the result.
//
// The driver is about the shortest list, so an intersection costs about that length and no intermediate result is made.
// bind() leaves `ranges` as it found them, and no range is ever empty. So a list is known by where it starts.
#include "reduce/join/generic_join.h"

#include <assert.h>

// A search of a list costs about as much as this many lookups in an array.
enum { SEARCH_COST = 8, CHUNK = 256, STEPS_PER_REPORT = 1 << 20 };

// One relation's part in one attribute.
//
// A list that is searched again and again, as when it depends only on outer attributes, is written into `places`
// once the searches have cost as much as that does. Other lists' entries there fall outside its range.
typedef struct {
    uint32_t relation;      // its position among the inputs
    const TrieLevel *level; // that of its trie for this attribute
    Range list;             // the nodes of `level` that it offers now
    uint32_t *places;       // for each id, its node in the last list that was written here
    uint32_t placed;        // the start of the list that `places` knows
    uint32_t rented;        // the start of the list that `rent` was paid for
    uint64_t rent;          // what searching that list has cost so far
    uint32_t found[CHUNK];  // the node of each candidate of the chunk
} Member;

typedef struct {
    Member *members; // the relations that have it
    uint32_t count;
} Attribute;

typedef struct {
    Context *ctx;
    const MultiwaySpec *spec;
    const Trie *tries;     // one for each relation
    Attribute *attributes; // by depth
    Range *ranges;         // each relation's nodes at its next level, or at the end its rows
    TupleOutput *output;
    bool only_counts; // at the last attribute, each match is as good as any other
    uint64_t steps;   // since progress was last reported
} Search;

static const uint32_t NO_LIST = UINT32_MAX;

static uint64_t length_of(Range range) {
    return range.end - range.first;
}

static uint64_t lookup_cost(const Member *member) {
    return member->placed == member->list.first ? 1 : SEARCH_COST;
}

// The member whose list is cheapest to look up in all the others.
static Member *choose_driver(const Attribute *attribute) {
    uint64_t all_lookups = 0;
    for (uint32_t i = 0; i < attribute->count; i++)
        all_lookups += lookup_cost(&attribute->members[i]);
    Member *driver = attribute->members;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < attribute->count; i++) {
        Member *member = &attribute->members[i];
        const uint64_t cost = length_of(member->list) * (all_lookups - lookup_cost(member));
        driver = cost < least ? member : driver;
        least = min_u64(least, cost);
    }
    return driver;
}

// The driver pays too: a list that stays while the others change is better looked up in than walked.
static void pay_rent(Member *member, uint64_t steps) {
    const Range list = member->list;
    if (member->placed == list.first)
        return;
    const bool seen_before = member->rented == list.first;
    member->rent = (seen_before ? member->rent : 0) + steps * SEARCH_COST;
    member->rented = list.first;
    if (!seen_before || member->rent < length_of(list))
        return;
    for (uint32_t node = list.first; node < list.end; node++)
        member->places[member->level->ids[node]] = node;
    member->placed = list.first;
}

// Each writes the node of every candidate into `found`, and lists in `kept` those that have one.
static uint32_t look_up(Member *member, const uint32_t *ids, uint32_t *kept, uint32_t count) {
    const uint32_t *places = member->places;
    const uint32_t first = member->list.first;
    const uint32_t length = member->list.end - first;
    uint32_t inside[CHUNK];
    for (uint32_t i = 0; i < count; i++)
        inside[i] = places[ids[kept[i]]] - first < length;
    count = pick_marked(inside, MARK_NONZERO, kept, count, kept);
    for (uint32_t i = 0; i < count; i++)
        member->found[kept[i]] = places[ids[kept[i]]];
    return count;
}

// All candidates halve their ranges in step, so that the loads overlap and nothing branches.
static uint32_t search_for(Member *member, const uint32_t *ids, uint32_t *kept, uint32_t count) {
    const uint32_t *list = member->level->ids;
    uint32_t nodes[CHUNK];
    uint32_t wanted[CHUNK];
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = member->list.first;
        wanted[i] = ids[kept[i]];
    }
    for (uint32_t length = member->list.end - member->list.first; length > 1; length -= length / 2)
        for (uint32_t i = 0, half = length / 2; i < count; i++)
            nodes[i] += half & -(uint32_t)(list[nodes[i] + half] <= wanted[i]);
    uint32_t survivors = 0;
    for (uint32_t i = 0; i < count; i++) {
        member->found[kept[i]] = nodes[i];
        kept[survivors] = kept[i];
        survivors += list[nodes[i]] == wanted[i];
    }
    return survivors;
}

static bool bind(Search *search, uint32_t depth);

static bool count_matches(Search *search, const Attribute *attribute, uint32_t matches) {
    for (uint32_t i = 0; i < attribute->count; i++)
        search->ranges[attribute->members[i].relation] = (Range){0, i == 0 ? matches : 1};
    return tuple_output_add(search->output, search->tries, search->ranges);
}

static bool bind_chunk(Search *search, uint32_t depth, Member *driver, uint32_t first, uint32_t count) {
    const Attribute *attribute = &search->attributes[depth];
    const uint32_t *ids = driver->level->ids + first;
    uint32_t kept[CHUNK];
    for (uint32_t i = 0; i < count; i++)
        kept[i] = i;
    for (uint32_t i = 0; count && i < attribute->count; i++) {
        Member *member = &attribute->members[i];
        if (member != driver)
            count = (member->placed == member->list.first ? look_up : search_for)(member, ids, kept, count);
    }
    if (count && search->only_counts && depth + 1 == search->spec->attribute_count)
        return count_matches(search, attribute, count);
    for (uint32_t match = 0; match < count; match++) {
        for (uint32_t i = 0; i < attribute->count; i++) {
            const Member *member = &attribute->members[i];
            const uint32_t *children =
                member->level->children + (member == driver ? first + kept[match] : member->found[kept[match]]);
            search->ranges[member->relation] = (Range){children[0], children[1]};
        }
        if (!bind(search, depth + 1))
            return false;
    }
    return true;
}

static bool bind(Search *search, uint32_t depth) {
    if (depth == search->spec->attribute_count)
        return tuple_output_add(search->output, search->tries, search->ranges);
    const Attribute *attribute = &search->attributes[depth];
    uint64_t shortest = UINT64_MAX;
    for (uint32_t i = 0; i < attribute->count; i++) {
        attribute->members[i].list = search->ranges[attribute->members[i].relation];
        shortest = min_u64(shortest, length_of(attribute->members[i].list));
    }
    for (uint32_t i = 0; i < attribute->count; i++)
        pay_rent(&attribute->members[i], shortest);
    Member *driver = choose_driver(attribute);
    for (uint32_t first = driver->list.first; first < driver->list.end; first += CHUNK)
        if (!bind_chunk(search, depth, driver, first, (uint32_t)min_u64(CHUNK, driver->list.end - first)))
            return false;
    for (uint32_t i = 0; i < attribute->count; i++)
        search->ranges[attribute->members[i].relation] = attribute->members[i].list;
    search->steps += shortest;
    if (search->steps < STEPS_PER_REPORT)
        return true;
    search->steps = 0;
    return progress_advance(search->ctx, 0);
}

static bool enrol(Arena *arena, Search *search, uint32_t relation, uint32_t level, const KeyTable *dictionaries) {
    const Trie *trie = &search->tries[relation];
    const uint32_t index = search->spec->inputs[relation].attributes[level];
    Attribute *attribute = &search->attributes[index];
    const size_t id_count = (size_t)dictionaries[index].count + 1;
    Member *members = arena_grow(arena, attribute->members, attribute->count, sizeof *members);
    uint32_t *places = ARENA_NEW(arena, uint32_t, id_count);
    if (!members || !places)
        return false;
    memset(places, 0xff, id_count * sizeof *places);
    members[attribute->count++] = (Member){
        .relation = relation, .level = &trie->levels[level], .places = places, .placed = NO_LIST, .rented = NO_LIST};
    attribute->members = members;
    if (index + 1 == search->spec->attribute_count)
        search->only_counts &= trie->levels[level].count == trie->row_count;
    return true;
}

bool generic_join(Arena *arena, const MultiwaySpec *spec, const Trie *tries, const KeyTable *dictionaries,
                  TupleOutput *output) {
    Search search = {arena->ctx,
                     spec,
                     tries,
                     ARENA_NEW(arena, Attribute, spec->attribute_count),
                     ARENA_NEW(arena, Range, spec->input_count),
                     output,
                     output->column_count == 0,
                     0};
    if (!search.attributes || !search.ranges)
        return false;
    for (uint32_t relation = 0; relation < spec->input_count; relation++) {
        const Trie *trie = &tries[relation];
        assert(trie->row_count > 0);
        search.ranges[relation] = (Range){0, trie->level_count ? trie->levels[0].count : trie->row_count};
        for (uint32_t level = 0; level < trie->level_count; level++)
            if (!enrol(arena, &search, relation, level, dictionaries))
                return false;
    }
    return bind(&search, 0) && tuple_output_flush(output);
}
