// Aggregates that keep a copy of one row's arguments: the best row (choice.h) where a word cannot hold them, and the
// value of some row.
#include "reduce/group/choice.h"

// Starts a copy. The value and its NULL flags follow, and then any key with its flags.
typedef struct {
    uint64_t score;
    uint32_t value_size, key_size; // without the flags
} Record;

typedef struct {
    char *record;      // not aligned; NULL until there is a value
    uint64_t score;    // as in the record
    uint32_t size;     // of the record
    uint32_t capacity; // for it
} Kept;

static char *write_datum(char *target, Type type, Datum datum) {
    copy_text(target, datum.bytes);
    target += datum.bytes.size;
    for (size_t item = 0; item < type_items(type); item++)
        *target++ = (char)(datum.nulls && datum.nulls[item]);
    return target;
}

static Candidate read_record(const Choice *choice, const char *bytes, uint64_t *score) {
    Record record;
    memcpy(&record, bytes, sizeof record);
    *score = record.score;
    const char *value = bytes + sizeof record;
    const char *key = value + record.value_size + type_items(choice->value);
    const Datum first = {{value, record.value_size}, (const uint8_t *)value + record.value_size};
    return (Candidate){first, choice->has_key ? (Datum){{key, record.key_size}, (const uint8_t *)key + record.key_size}
                                              : first};
}

// Room at least doubles, so what a group abandons is less than what it holds.
static bool keep(Accumulator *accumulator, const Choice *choice, Kept *kept, const Candidate *row, uint64_t score) {
    const Record record = {score, (uint32_t)row->value.bytes.size, (uint32_t)row->key.bytes.size};
    kept->score = score;
    kept->size = (uint32_t)(sizeof record + record.value_size + type_items(choice->value) +
                            (choice->has_key ? record.key_size + type_items(choice->key) : 0));
    if (!kept->record || kept->size > kept->capacity) {
        kept->capacity = (uint32_t)max_u64(kept->size, 2 * (uint64_t)kept->capacity);
        kept->record = arena_bytes(&accumulator->values, kept->capacity);
        if (!kept->record)
            return false;
    }
    memcpy(kept->record, &record, sizeof record);
    char *key = write_datum(kept->record + sizeof record, choice->value, row->value);
    if (choice->has_key)
        write_datum(key, choice->key, row->key);
    return true;
}

static bool offer(Accumulator *accumulator, const Choice *choice, Kept *kept, const Candidate *row, uint64_t score) {
    if (score < kept->score)
        return true;
    if (kept->record && score == kept->score) {
        const Candidate rival = read_record(choice, kept->record, &score);
        if (!choice_prefers(choice, row, &rival))
            return true;
    }
    return keep(accumulator, choice, kept, row, score);
}

static bool update_some_row(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    const Choice choice = choice_of(accumulator);
    for (size_t i = 0; i < rows; i++) {
        Kept *kept = state_of(accumulator, ids[i]);
        const Candidate row = candidate_at(&choice, arguments, i);
        if (!kept->record && !keep(accumulator, &choice, kept, &row, 0))
            return false;
    }
    return true;
}

static bool update_extreme(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    const Choice choice = choice_of(accumulator);
    Kept *states = state_of(accumulator, 0);
    uint64_t scores[BATCH_ROWS];
    choice_scores(&choice, arguments[choice.has_key].values, rows, scores);
    for (size_t i = 0; i < rows; i++) {
        if (scores[i] < states[ids[i]].score || !choice_counts(&choice, arguments, i))
            continue;
        const Candidate row = candidate_at(&choice, arguments, i);
        if (!offer(accumulator, &choice, &states[ids[i]], &row, scores[i]))
            return false;
    }
    return true;
}

static bool pack(Accumulator *accumulator, size_t first, size_t rows, Bytes *partials) {
    const Kept *states = state_of(accumulator, first);
    for (size_t i = 0; i < rows; i++)
        partials[i] = (Bytes){states[i].record ? states[i].record : "", states[i].size};
    return true;
}

static bool merge_packed(Accumulator *accumulator, const uint32_t *ids, const Bytes *partials, size_t rows) {
    const Choice choice = choice_of(accumulator);
    for (size_t i = 0; i < rows; i++) {
        if (!partials[i].size)
            continue;
        uint64_t score = 0;
        const Candidate row = read_record(&choice, partials[i].data, &score);
        if (!offer(accumulator, &choice, state_of(accumulator, ids[i]), &row, score))
            return false;
    }
    return true;
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    const Choice choice = choice_of(accumulator);
    const size_t size = type_size(choice.value);
    const size_t items = type_items(choice.value);
    for (size_t i = 0; i < rows; i++) {
        const Kept *kept = state_of(accumulator, first + i);
        uint64_t score = 0;
        const Datum value = kept->record ? read_record(&choice, kept->record, &score).value : (Datum){{"", 0}, NULL};
        if (choice.value.kind == TYPE_STRING)
            ((Bytes *)values)[i] = value.bytes;
        else if (kept->record)
            memcpy((char *)values + i * size, value.bytes.data, size);
        else
            memset((char *)values + i * size, 0, size);
        if (value.nulls)
            memcpy(nulls + i * items, value.nulls, items);
        else
            memset(nulls + i * items, 1, items);
    }
    return true;
}

const AccumulatorMethods KEPT_EXTREME_METHODS = {
    .state_bytes = sizeof(Kept), .takes_any = true, .update = update_extreme, .finish = finish};

const AccumulatorMethods KEPT_ARG_EXTREME_METHODS = {.state_bytes = sizeof(Kept),
                                                     .takes_any = true,
                                                     .update = update_extreme,
                                                     .pack = pack,
                                                     .merge_packed = merge_packed,
                                                     .finish = finish};

const AccumulatorMethods SOME_ROW_METHODS = {
    .state_bytes = sizeof(Kept), .takes_any = true, .update = update_some_row, .finish = finish};
