// The room on the calling thread's stack, which may be as small as 1 MiB.
#pragma once

#include "base/bytes.h"

// For one thread. Start one zeroed.
typedef struct {
    uintptr_t end; // its lowest address, once that has been asked for
} Stack;

// Below the caller. UINT64_MAX where that cannot be told, as on a coroutine's stack. The first call may read /proc.
uint64_t stack_left(Stack *stack);
