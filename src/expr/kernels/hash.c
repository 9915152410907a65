// hash(), and IN by hashing. Users store the results of hash(), so its definition in docs/expressions.md is final.
#include "expr/kernels/kernel.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(XXH_VERSION_NUMBER >= 800, "the output of XXH3 is fixed only from xxHash 0.8");

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;
static const uint64_t NULL_WORD = 0xbf58476d1ce4e5b9;
static const uint64_t NAN_BITS = 0x7ff8000000000000;

// The finaliser of SplitMix64.
ALWAYS_INLINE uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

ALWAYS_INLINE uint64_t integer_word(int128 value) {
    return (uint64_t)value + (uint64_t)(value >> 64) * GOLDEN;
}

static uint64_t real_word(double value) {
    if (value >= -0x1p127 && value < 0x1p127 && value == trunc(value))
        return integer_word((int128)value);
    uint64_t bits = NAN_BITS;
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return mix(bits);
}

static uint64_t string_word(Bytes value) {
    return XXH3_64bits(value.data, value.size);
}

ALWAYS_INLINE uint64_t value_word(TypeKind kind, Value value) {
    if (kind == TYPE_STRING)
        return string_word(value.string);
    return kind_is_float(kind) ? real_word(value.real) : integer_word(value.integer);
}

ALWAYS_INLINE void hash_operand(const Operand *operand, TypeKind kind, bool is_time, size_t items, size_t rows,
                                uint64_t *restrict hashes) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row * items; i < (row + 1) * items; i++) {
            const Value value =
                is_time ? operand_unitless(operand, i) : value_load(kind, operand->values, i & operand->mask);
            hashes[row] =
                mix(hashes[row] + GOLDEN + (operand_is_null(operand, i) ? NULL_WORD : value_word(kind, value)));
        }
    }
}

static void hash_lists(const Operand *operand, size_t rows, uint64_t *hashes) {
    for (size_t row = 0; row < rows; row++) {
        const List list = operand_is_null(operand, row) ? (List){0} : operand_list(operand, row);
        const TypeKind kind = operand->type.item;
        hashes[row] = mix(hashes[row] + GOLDEN + (list.items ? list.count : NULL_WORD));
        for (size_t i = 0; i < list.count; i++)
            hashes[row] = mix(hashes[row] + GOLDEN +
                              (list.nulls && list.nulls[i] ? NULL_WORD : value_word(kind, list_value(list, kind, i))));
    }
}

bool kernel_hash(Call *call) {
    uint64_t *hashes = memset(call->values, 0, call->rows * sizeof *hashes);
    for (uint32_t i = 0; i < call->count; i++) {
        const Operand *operand = &call->operands[i];
        if (type_is_list(operand->type)) {
            hash_lists(operand, call->rows, hashes);
            continue;
        }
        if (type_equal(operand->type, scalar_type(TYPE_INT64)))
            hash_operand(operand, TYPE_INT64, false, 1, call->rows, hashes);
        else
            hash_operand(operand, operand->type.kind, type_is_time(operand->type), type_items(operand->type),
                         call->rows, hashes);
    }
    return true;
}

typedef struct {
    uint64_t hash;
    const Value *value; // NULL in an empty slot
} Slot;

struct ValueSet {
    Slot *slots;
    uint64_t mask;
};

ALWAYS_INLINE bool same_value(TypeKind kind, Value a, Value b) {
    return kind_is_integer(kind) ? a.integer == b.integer : value_compare(kind, a, kind, b) == 0;
}

// The slot that holds the value, or the empty one where it belongs.
ALWAYS_INLINE Slot *find_slot(const ValueSet *set, TypeKind kind, Value value, uint64_t hash) {
    for (uint64_t i = hash;; i++) {
        Slot *slot = &set->slots[i & set->mask];
        if (!slot->value || (slot->hash == hash && same_value(kind, *slot->value, value)))
            return slot;
    }
}

const ValueSet *value_set_create(Arena *arena, const Expr *const *constants, uint32_t count) {
    enum { SLOTS_FOR_EACH = 4, FEWEST_SLOTS = 256 }; // sparse, so that a miss is seldom mispredicted
    const uint64_t size = next_power_of_two(max_u64((uint64_t)count * SLOTS_FOR_EACH, FEWEST_SLOTS));
    ValueSet *set = ARENA_NEW(arena, ValueSet, 1);
    Slot *slots = ARENA_NEW(arena, Slot, size);
    if (!set || !slots)
        return NULL;
    *set = (ValueSet){slots, size - 1};
    for (uint32_t i = 0; i < count; i++) {
        const Expr *constant = constants[i];
        const uint64_t hash = mix(value_word(constant->type.kind, constant->value));
        *find_slot(set, constant->type.kind, constant->value, hash) = (Slot){hash, &constant->value};
    }
    return set;
}

ALWAYS_INLINE void look_up(const Call *call, TypeKind kind) {
    const Operand *operand = &call->operands[0];
    uint8_t *restrict result = call->values;
    for (size_t row = 0; row < call->rows; row++) {
        const Value value = value_load(kind, operand->values, row & operand->mask);
        result[row] = find_slot(call->set, kind, value, mix(value_word(kind, value)))->value != NULL;
    }
}

static void compare_with_each(const Call *call) {
    const size_t rows = call->rows;
    uint8_t *restrict result = memset(call->values, 0, rows);
    uint8_t equal[BATCH_ROWS];
    for (uint32_t i = 1; i < call->expr->operand_count; i++) {
        Cell cell;
        const Operand item = operand_of_constant(call->expr->operands[i], &cell);
        compare_operands(OP_EQUAL, &call->operands[0], &item, rows, equal);
        for (size_t row = 0; row < rows; row++)
            result[row] |= equal[row];
    }
}

// The list holds constants of the operand's type, and no NULL.
bool kernel_in(Call *call) {
    const TypeKind kind = call->operands[0].type.kind;
    if (!call->set)
        compare_with_each(call);
    else if (kind == TYPE_INT64)
        look_up(call, TYPE_INT64);
    else
        look_up(call, kind);
    return true;
}
