// Splits SQL into tokens, one at a time. Keywords are words like any other; the parser knows them by their place.
#pragma once

#include "base/arena.h"
#include "front/parse/source.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_PARAMETER,
    TOKEN_SYMBOL,
    TOKEN_INVALID,
} TokenKind;

typedef struct {
    TokenKind kind;
    size_t offset;
    Bytes text;          // as written, with its quotes
    const char *problem; // TOKEN_INVALID
} Token;

// The first token at or after byte `offset` that is no blank or comment.
Token token_at(Bytes text, size_t offset);

// Whether it is this symbol, or this word in any case.
bool token_is(const Token *token, const char *spelling);

// Whether it is one of `spellings`, which end with NULL.
bool token_is_any(const Token *token, const char *const *spellings);

// The size of the quoted text that `text` begins with, quotes included; 0 when it is never closed.
size_t quoted_size(Bytes text);

// What is between the quotes, with each doubled quote made single.
const char *unquote(Arena *arena, Bytes quoted);
