#include "formats/hdf5/file/library.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define LOCK_MARKER "unable to lock file, errno = "
#define SYSTEM_MARKER "error message = '"

void hdf5_silence(void) {
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

Hdf5Handler hdf5_take_over(void) {
    Hdf5Handler handler = {.locks = true};
    handler.is_known = H5Eget_auto2(H5E_DEFAULT, &handler.function, &handler.state) >= 0;
    hdf5_silence();
    hbool_t excuses = false;
    (void)H5Pget_file_locking(H5P_FILE_ACCESS_DEFAULT, &handler.locks, &excuses);
    return handler;
}

// Later releases pass a file's own setting on to the files that it links to, and may refuse this change.
void hdf5_lock_linked_files(bool locks) {
    hbool_t now = false;
    hbool_t excuses = false;
    if (H5Pget_file_locking(H5P_FILE_ACCESS_DEFAULT, &now, &excuses) >= 0 && now != locks)
        (void)H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, locks, excuses);
}

void hdf5_hand_back(Hdf5Handler handler) {
    hdf5_lock_linked_files(handler.locks);
    if (handler.is_known)
        (void)H5Eset_auto2(H5E_DEFAULT, handler.function, handler.state);
}

Hdf5Version hdf5_version(void) {
    unsigned parts[3] = {0};
    Hdf5Version version;
    (void)H5get_libversion(&parts[0], &parts[1], &parts[2]);
    (void)snprintf(version.text, sizeof version.text, "%u.%u.%u", parts[0], parts[1], parts[2]);
    return version;
}

bool hdf5_is_that_of_build(void) {
    unsigned parts[3] = {0};
    return H5get_libversion(&parts[0], &parts[1], &parts[2]) >= 0 && parts[0] == H5_VERS_MAJOR &&
           parts[1] == H5_VERS_MINOR && parts[2] == H5_VERS_RELEASE;
}

// A failed system call is described with times, addresses and descriptors; only the strerror text in it helps.
static Bytes essence(const char *description) {
    // HDF5 1.14 drops what the filter itself has said.
    if (strcmp(description, "filter returned failure during read") == 0)
        return bytes_of("one of its chunks does not decode, and may be damaged");
    const char *quoted = strstr(description, SYSTEM_MARKER);
    if (!quoted)
        return (Bytes){description, strcspn(description, "\n")};
    quoted += strlen(SYSTEM_MARKER);
    return (Bytes){quoted, strcspn(quoted, "'")};
}

static Hdf5Cause cause_of(const char *description) {
    const char *lock = strstr(description, LOCK_MARKER);
    if (lock)
        return strtol(lock + strlen(LOCK_MARKER), NULL, 10) == EWOULDBLOCK ? CAUSE_LOCKED : CAUSE_NO_LOCKS;
    return strstr(description, "already open for write") ? CAUSE_LOCKED : CAUSE_OTHER;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *result) {
    Hdf5Error *error = result;
    if (depth == 0 && entry->desc) {
        error->cause = cause_of(entry->desc);
        const Bytes cause =
            error->cause == CAUSE_LOCKED
                ? bytes_of("it is locked by a program that has it open for writing, or that never closed it")
            : error->cause == CAUSE_NO_LOCKS ? bytes_of("its file system has no locks; set HDF5_USE_FILE_LOCKING=FALSE")
                                             : essence(entry->desc);
        (void)snprintf(error->text, sizeof error->text, "%.*s", (int)cause.size, cause.data);
    }
    return 0;
}

Hdf5Error hdf5_error(void) {
    Hdf5Error error = {"the HDF5 library gave no reason", CAUSE_OTHER};
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &error);
    return error;
}

static herr_t keep_refusal(unsigned depth, const H5E_error2_t *entry, void *result) {
    (void)depth;
    const bool refused = entry->min_num == H5E_READERROR && entry->desc && strstr(entry->desc, SYSTEM_MARKER);
    return refused ? keep_innermost(0, entry, result) : 0;
}

static herr_t watch(hid_t stack, void *refusal) {
    return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_refusal, refusal);
}

void hdf5_watch_reads(Hdf5Error *refusal) {
    refusal->text[0] = '\0';
    (void)H5Eset_auto2(H5E_DEFAULT, watch, refusal);
}

bool hdf5_end_watch(Context *ctx, const char *file, const Hdf5Error *refusal) {
    hdf5_silence();
    return !refusal->text[0] || fail(ctx, STATUS_FAILED, "cannot read %s: %s", file, refusal->text);
}

void hdf5_release(hid_t handle) {
    if (handle >= 0)
        (void)H5Idec_ref(handle);
}
