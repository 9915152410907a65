// HDF5's errors, as text for our own messages.
#pragma once

#include "base/context.h"

#include <hdf5.h>

// Stops HDF5 from printing its error stack. Call it before any other use of HDF5; repeating it is harmless.
void hdf5_silence(void);

// A program's own way of reporting HDF5's errors, and its default for locks, which are set aside during a call.
typedef struct {
    bool is_known;
    H5E_auto2_t function;
    void *state;
    hbool_t locks;
} Hdf5Handler;
Hdf5Handler hdf5_take_over(void);
void hdf5_hand_back(Hdf5Handler handler);

// HDF5 1.10 opens linked files with its default for locks, and reads a virtual dataset as zeros where that fails.
void hdf5_lock_linked_files(bool locks);

// Of the library that is loaded, such as "1.10.8".
typedef struct {
    char text[40];
} Hdf5Version;
Hdf5Version hdf5_version(void);

// Whether the library that is loaded is the release of the headers.
bool hdf5_is_that_of_build(void);

typedef enum {
    CAUSE_OTHER,
    CAUSE_LOCKED,   // by a writer
    CAUSE_NO_LOCKS, // on that file system
} Hdf5Cause;

// The innermost cause of the last failure, by value so that it can stand in an argument list: hdf5_error().text.
// Any other HDF5 call, even a close, forgets the cause.
typedef struct {
    char text[256];
    Hdf5Cause cause;
} Hdf5Error;
Hdf5Error hdf5_error(void);

// Looking around a file, one takes many failed calls for "not there". Between these two, a read that the system refuses
// is kept in `refusal`, and the second then fails, so that it cannot pass for a missing mask, fill value or column.
void hdf5_watch_reads(Hdf5Error *refusal);
bool hdf5_end_watch(Context *ctx, const char *file, const Hdf5Error *refusal);

// Closes a handle of any kind. Accepts the negative handle of a failed call.
void hdf5_release(hid_t handle);
