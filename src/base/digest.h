// Fingerprints that are stored in files, and so must not change from run to run or machine to machine.
#pragma once

#include "base/bytes.h"

// The digest of what `digest` stands for, followed by `more`. The first is 0.
uint64_t digest_add(uint64_t digest, Bytes more);

uint64_t digest_add_number(uint64_t digest, uint64_t number);
