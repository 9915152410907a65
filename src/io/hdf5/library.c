#include "io/hdf5/library.h"

#include <stdio.h>

void hdf5_silence(void) {
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

// A failed system call is described with times, addresses and descriptors; only the strerror text in it helps.
static Bytes essence(const char *description) {
    static const char marker[] = "error message = '";
    const char *quoted = strstr(description, marker);
    if (!quoted)
        return (Bytes){description, strcspn(description, "\n")};
    quoted += strlen(marker);
    return (Bytes){quoted, strcspn(quoted, "'")};
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *result) {
    Hdf5Error *error = result;
    if (depth == 0 && entry->desc) {
        const Bytes cause = essence(entry->desc);
        (void)snprintf(error->text, sizeof error->text, "%.*s", (int)cause.size, cause.data);
    }
    return 0;
}

Hdf5Error hdf5_error(void) {
    Hdf5Error error = {"the HDF5 library gave no reason"};
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &error);
    return error;
}

void hdf5_release(hid_t handle) {
    if (handle >= 0)
        (void)H5Idec_ref(handle);
}
