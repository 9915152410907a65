// What the user has said about text inputs. Whatever is left unsaid is guessed from each file.
#pragma once

#include "base/arena.h"
#include "types/time_format.h"

// As typed; NULL leaves each to the guess.
typedef struct {
    const char *delimiter, *header, *skip, *footer, *comment, *decimal, *quote, *ragged, *encoding, *date_format;
    bool keep_empty_rows;
} TextWords;

// Sets a member by its name. `header` and `keep_empty_rows` take true and false. False for any other name or such
// value.
bool text_words_set(TextWords *words, const char *name, const char *value);

enum { TEXT_BARS = -3, TEXT_GUESS = -2, TEXT_NONE = -1, TEXT_BLANKS = ' ' };

typedef enum { RAGGED_REFUSE, RAGGED_PAD, RAGGED_SKIP } Ragged;

typedef struct {
    int delimiter;                     // a character, TEXT_BLANKS, TEXT_NONE or TEXT_GUESS
    int comment, quote;                // a character or TEXT_NONE
    bool is_comment_given;             // so that a comment may look like a row
    int decimal;                       // '.', ',' or TEXT_GUESS
    int64_t header_rows, skip, footer; // or TEXT_GUESS; the last two count lines
    Ragged ragged;
    const char *encoding; // for iconv; NULL when the bytes are taken as they are
    bool any_bytes;       // they need not be UTF-8
    bool keep_empty_rows;
    const TimeFormat *date_format; // or NULL
    const char *date_column;       // the only one that it is for; or NULL
} TextOptions;

bool text_options_parse(Arena *arena, const TextWords *words, TextOptions *options);
