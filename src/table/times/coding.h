// Numbers that stand for times, as `origin + number * step`, and their decoding.
#pragma once

#include "types/time_convert.h"

// So that the nanoseconds of half a step are exact in a double.
#define LONGEST_STEP (50 * unit_nanoseconds(UNIT_DAY))

// A zeroed one says that the numbers are no times.
typedef struct {
    int128 origin;   // in nanoseconds from 1970; 0 for an interval
    int64_t step;    // in nanoseconds, from 1 to LONGEST_STEP
    Meaning meaning; // MEANING_TIMESTAMP, also for dates, or MEANING_INTERVAL
    bool has_nulls;  // NaN and the least int64, which is numpy's NaT, stand for NULL
    bool is_far;     // some of its floats are known to lie beyond the range of nanoseconds
} TimeCoding;

// Integers of whole days since a midnight are dates, and others take the coarsest unit that is exact. Floats take
// nanoseconds where the step is at most a second and neither they nor the origin are far, and else microseconds.
Type time_coding_type(const TimeCoding *coding, Type stored);

// Of a type that is a time, and no interval of months.
TimeCoding time_coding_of(Type type);

// A float is rounded to seconds, milliseconds or microseconds if that gives it back, and else to its type's unit.
enum { COARSE_ROUNDINGS = 3 };

// All counts are in the unit that is decoded to.
typedef struct {
    TypeKind stored;
    TimeUnit unit;
    bool has_nulls;
    int64_t step;
    int128 origin;
    int64_t lowest; // the usual numbers, which neither overflow nor need more than a double, lie between these two
    int64_t highest;
    int64_t grain; // the rest is for floats. The unit of their own type
    double grains; // in a step
    struct {
        double parts;              // in a step
        double size;               // of a part, in steps
        double grains;             // in a part
    } roundings[COARSE_ROUNDINGS]; // from fine to coarse
} TimeDecoder;

// `unit` is that of time_coding_type(), or a finer one.
TimeDecoder time_decoder(const TimeCoding *coding, TypeKind stored, TimeUnit unit);

// Whether the usual numbers are their own times.
static inline bool time_decoder_is_idle(const TimeDecoder *decoder) {
    return decoder->stored == TYPE_INT64 && decoder->step == 1 && decoder->origin == 0;
}

// Decodes the usual numbers, and returns whether all were. An idle decoder writes nothing.
bool time_decode_usual(const TimeDecoder *decoder, const void *numbers, size_t count, int64_t *times);

// Decodes the others, but for those that `nulls` marks, and marks those that stand for NULL. Returns the index of the
// first that overflows, or `count`.
size_t time_decode_rest(const TimeDecoder *decoder, const void *numbers, size_t count, int64_t *times, uint8_t *nulls);
