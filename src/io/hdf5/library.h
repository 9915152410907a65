// HDF5's errors, as text for our own messages.
#pragma once

#include "base/context.h"

#include <hdf5.h>

// Stops HDF5 from printing its error stack. Call it before any other use of HDF5; repeating it is harmless.
void hdf5_silence(void);

// The innermost cause of the last failure, by value so that it can stand in an argument list: hdf5_error().text.
// Any other HDF5 call, even a close, forgets the cause.
typedef struct {
    char text[256];
} Hdf5Error;
Hdf5Error hdf5_error(void);

// Closes a handle of any kind. Accepts the negative handle of a failed call.
void hdf5_release(hid_t handle);
