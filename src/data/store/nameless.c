#include "data/store/nameless.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *scratch_folder(const char *chosen) {
    const char *usual = getenv("TMPDIR");
    return chosen ? chosen : usual && *usual ? usual : "/tmp";
}

int open_nameless(const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return descriptor;
    // NFS and Lustre have no nameless files.
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/relmr-spill-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(path);
    return descriptor;
}
