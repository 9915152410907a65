// Who may use a file, carried over to the one that replaces it.
#pragma once

#include "base/memory.h"

#include <sys/stat.h>

// Start one zeroed.
typedef struct {
    bool is_known; // the file was there
    struct stat status;
    const char *acl_attribute; // the extended attribute that holds its ACL; NULL without one
    Buffer acl;
} Permissions;

// Leaves `permissions` as they are where there is no such file.
bool permissions_read(Context *ctx, const char *file, Permissions *permissions);

// For a file that only its owner may use so far. Nobody gains access at any step. False where the group or the ACL
// cannot be given, so that some lose theirs.
bool permissions_apply(const Permissions *permissions, int descriptor);
