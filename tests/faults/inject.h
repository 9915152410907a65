// Makes one allocation, read or write of this process fail. Only the fault sweep links it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { FAULT_ALLOCATION, FAULT_READ, FAULT_WRITE, FAULT_KIND_COUNT } FaultKind;

// The `nth` call of that kind from now, counted from 1, will fail.
void fault_arm(FaultKind kind, uint64_t nth);

// Returns whether the call came.
bool fault_disarm(void);

// What the engine has mapped and not unmapped.
uint64_t mapped_bytes(void);
