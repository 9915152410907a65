// The stated limits. Input past one is refused.
#pragma once

enum {
    LIMIT_SQL_BYTES = 16 << 20,
    LIMIT_NESTING = 200,
    LIMIT_JOIN_TABLES = 128,
    LIMIT_COLUMNS = 4096,
    LIMIT_GROUPING_SETS = 4096,
    LIMIT_NEAREST = 100000, // partners that a join chooses for each row
    LIMIT_VALUE_BYTES = 16 << 20,
};
