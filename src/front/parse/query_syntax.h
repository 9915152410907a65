// Statements and queries as they were written. Every offset is the byte of the source that an error points at.
//
// The parser bounds the trees: parentheses and subqueries nest at most LIMIT_NESTING deep, a FROM clause has at most
// LIMIT_JOIN_TABLES tables, and a select list or a list of names at most LIMIT_COLUMNS items.
#pragma once

#include "front/parse/syntax.h"
#include "reduce/kinds.h"

typedef struct {
    const char *text; // NULL where an optional name is absent
    size_t offset;
} Name;

typedef struct {
    uint32_t count; // 0 where an optional list is absent
    const Name *names;
} NameList;

// `expression AS column` in the REPLACE of a star, or `column AS name` in its RENAME.
typedef struct {
    Name column;
    const Syntax *expression; // NULL under RENAME
    Name name;                // absent under REPLACE
} StarChange;

typedef struct {
    const Syntax *expression; // NULL for a star
    size_t offset;
    Bytes text;            // the expression as written, which can name its column
    Name alias;            // optional
    const char *qualifier; // the t of t.*, or NULL
    NameList excluded;     // of a star; `EXCLUDE (t.x)` gives the name "t.x"
    uint32_t change_count; // of a star
    const StarChange *changes;
} SelectItem;

// A word, a number or a string, as the command line would have it.
typedef struct {
    const char *text; // NULL where it is absent; of a parameter, the name without its $
    size_t offset;
    bool is_parameter;
} OptionWord;

typedef struct {
    OptionWord key; // only between braces
    OptionWord value;
} OptionItem;

// name, name = value, name = [value, ...] or name = {key: value, ...}
typedef struct {
    Name name; // with _ for each -
    bool is_list;
    uint32_t item_count;
    const OptionItem *items;
} TableOption;

typedef enum { CALL_TEXT, CALL_GRID, CALL_ATTRIBUTES, CALL_NONE } TableFunction;

extern const char *const TABLE_FUNCTION_NAMES[CALL_NONE];

// text('FILE', option, ...), grid('FILE', 'name', ...) or attributes('FILE'). An array's name is an option with one
// item and no name of its own.
typedef struct {
    TableFunction function;
    OptionWord file;
    uint32_t option_count;
    const TableOption *options;
} TableCall;

typedef enum {
    FROM_NAME,      // a WITH query, a view or a -t table
    FROM_STRING,    // 'FILE:PATH'
    FROM_PARAMETER, // $name
    FROM_CALL,
    FROM_QUERY,
    FROM_SERIES, // range(), generate_series() or unnest()
    FROM_JOIN,
} FromKind;

// NEAREST [count] BY DISTANCE measure, or BY SIMILARITY measure.
typedef struct {
    const Syntax *count; // or NULL
    const Syntax *measure;
    bool is_similarity; // the greatest wins
} NearestSyntax;

typedef struct From From;
struct From {
    FromKind kind;
    size_t offset;
    Name alias;       // optional; a FROM_JOIN has one only as `(a JOIN b ON ...) AS alias`
    NameList columns; // alias(a, b): new names for the first columns
    const char *name; // FROM_NAME, FROM_STRING, and FROM_PARAMETER without its $
    TableCall call;
    const Query *query;
    struct {
        const Syntax *call;
        bool with_ordinality;
    } series;
    struct {
        JoinKind kind; // a comma or CROSS JOIN is JOIN_INNER with no condition of any sort
        bool natural;
        bool is_asof;
        const NearestSyntax *nearest; // or NULL
        const From *left;
        const From *right;
        const Syntax *on; // or NULL
        NameList using;
    } join;
};

struct OrderItem {
    const Syntax *expression; // NULL for ORDER BY ALL, which is then the only item
    size_t offset;
    bool descending;
    bool nulls_first; // only when NULLS FIRST is written
};

typedef enum { FRAME_DEFAULT, FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } FrameUnit;

// In the order of the rows.
typedef enum {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING,
} BoundKind;

typedef struct {
    BoundKind kind;
    const Syntax *distance; // BOUND_PRECEDING and BOUND_FOLLOWING
} FrameBound;

struct WindowSyntax {
    size_t offset;
    Name name; // in a WINDOW clause
    Name base; // optional: the named window that it adds to
    uint32_t partition_count;
    const Syntax *const *partition;
    uint32_t order_count;
    const OrderItem *order;
    FrameUnit unit;
    FrameBound start, end;
};

typedef enum {
    GROUP_KEY,
    GROUP_PRODUCT, // every union of one set of each part: (a, b), (), and the list of GROUP BY itself
    GROUP_ROLLUP,
    GROUP_CUBE,
    GROUP_SETS,
} GroupKind;

// A part of GROUP BY, which stands for some sets of keys. The parts of a ROLLUP or a CUBE stand for one set each.
typedef struct GroupSyntax {
    GroupKind kind;
    uint32_t set_count; // at most LIMIT_GROUPING_SETS
    uint32_t key;       // GROUP_KEY: its place among the keys of the Select
    uint32_t part_count;
    const struct GroupSyntax *parts;
} GroupSyntax;

typedef struct {
    bool distinct;
    const Syntax *distinct_on; // its operands are the keys of DISTINCT ON, with which `distinct` is false; or NULL
    uint32_t item_count;
    const SelectItem *items;
    const From *from;    // or NULL
    const Syntax *where; // or NULL
    bool group_by_all;
    uint32_t group_count;
    const Syntax *const *groups; // every key, as often as it is written
    const GroupSyntax *grouping; // what GROUP BY makes of them; NULL where it is absent or ALL
    bool drops_equal_sets;       // GROUP BY DISTINCT
    const Syntax *having;        // or NULL
    uint32_t window_count;
    const WindowSyntax *windows;
    const Syntax *qualify; // or NULL
} Select;

typedef struct {
    Name name;
    NameList columns;
    const Query *query;
} NamedQuery;

typedef enum {
    QUERY_SELECT,
    QUERY_UNION, // also VALUES, whose rows are SELECTs without FROM
    QUERY_INTERSECT,
    QUERY_EXCEPT,    // the first input, less each of the others in turn
    QUERY_NESTED,    // one input in parentheses, where both it and this query have WITH, ORDER BY, LIMIT or OFFSET
    QUERY_DESCRIBE,  // of one input
    QUERY_SUMMARIZE, // likewise
} QueryKind;

struct Query {
    QueryKind kind;
    size_t offset;
    uint32_t depth; // of set operations and QUERY_NESTED, at most LIMIT_NESTING

    bool recursive; // WITH RECURSIVE
    uint32_t with_count;
    const NamedQuery *with;

    Select select;        // QUERY_SELECT
    bool all;             // UNION ALL and the like
    bool by_name;         // UNION BY NAME
    bool is_values;       // a QUERY_UNION that was written as VALUES
    uint32_t input_count; // a chain of one operator is one query of many inputs
    const Query *const *inputs;

    uint32_t order_count;
    const OrderItem *order;
    const Syntax *limit; // or NULL
    const Syntax *skip;  // OFFSET, or NULL
};

typedef enum {
    STATEMENT_QUERY,
    STATEMENT_VIEW,
    STATEMENT_DROP_VIEW, // has no query
    STATEMENT_COPY,      // `COPY name TO` is read as `COPY (SELECT * FROM name) TO`
    STATEMENT_EXPLAIN,
    STATEMENT_EXPLAIN_ANALYZE,
} StatementKind;

typedef struct {
    StatementKind kind;
    size_t offset;
    Bytes text; // as written, without its semicolon
    const Query *query;
    NamedQuery view;      // STATEMENT_VIEW, where view.query is `query`, and STATEMENT_DROP_VIEW
    bool replaces;        // CREATE OR REPLACE VIEW
    bool if_exists;       // DROP VIEW IF EXISTS
    const Syntax *output; // STATEMENT_COPY: a SYNTAX_LITERAL string or a SYNTAX_PARAMETER
} StatementSyntax;
