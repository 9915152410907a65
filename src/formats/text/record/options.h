// What the user has said about text inputs. Whatever is left unsaid is guessed from each file.
#pragma once

#include "base/arena.h"
#include "types/type.h"

// As typed; NULL leaves each to the guess.
typedef struct {
    const char *delimiter;
    const char *header;
    const char *skip;
    const char *comment;
    const char *decimal;
    const char *quote;
    const char *ragged;
    const char *encoding;
    bool keep_empty_rows;
} TextWords;

enum { TEXT_GUESS = -2, TEXT_NONE = -1, TEXT_BLANKS = ' ' };

typedef enum { RAGGED_REFUSE, RAGGED_PAD, RAGGED_SKIP } Ragged;

typedef struct {
    int delimiter; // a character, TEXT_BLANKS, TEXT_NONE or TEXT_GUESS
    int comment;   // a character or TEXT_NONE
    int quote;
    int decimal;         // '.', ',' or TEXT_GUESS
    int64_t header_rows; // or TEXT_GUESS
    int64_t skip;        // lines; or TEXT_GUESS
    Ragged ragged;
    const char *encoding; // for iconv; NULL when the bytes are taken as they are
    bool any_bytes;       // they need not be UTF-8
    bool keep_empty_rows;
} TextOptions;

bool text_options_parse(Arena *arena, const TextWords *words, TextOptions *options);
