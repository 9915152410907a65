// BGZF, as section 4.1 of the SAM specification has it: gzip in small members, each of which notes its own size. Any
// gzip reader takes it, and ranks can write and read it side by side.
#pragma once

#include "base/memory.h"

#include <libdeflate.h>

enum { BGZF_HEADER_BYTES = 18, BGZF_LARGEST_BYTES = 64 << 10, BGZF_TEXT_BYTES = 0xFF00 };

// 0 unless the header is BGZF's.
uint64_t bgzf_member_bytes(const uint8_t header[BGZF_HEADER_BYTES]);

// Appends a member of at most BGZF_TEXT_BYTES. An empty one ends a file.
bool bgzf_append(Context *ctx, struct libdeflate_compressor *deflater, Bytes text, Buffer *out);
