// The kinds of operation that plans name and reducers carry out.
#pragma once

typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_SEMI, JOIN_ANTI } JoinKind;

typedef enum {
    SET_UNION,
    SET_UNION_ALL,
    SET_PROVENANCE, // a union that lists the inputs that hold each row
    SET_INTERSECT,
    SET_INTERSECT_ALL,
    SET_EXCEPT, // the first input, less all the others
    SET_EXCEPT_ALL,
} SetOperation;
