// What every entry point does first and last.
#pragma once

#include "base/memory.h"
#include "exec/stats.h"
#include "formats/hdf5/file/library.h"
#include "relmr/relmr.h"

#include <locale.h>

struct relmr_context {
    Context ctx;
    relmr_listener *listener;
    void *listener_state;
    Buffer scratch; // the name of the folder, which tables in memory may need after a call
    bool is_busy;
};

typedef struct {
    relmr_context *context;
    Arena arena;
    Stats stats;
    locale_t locale;     // the caller's
    Hdf5Handler handler; // likewise
} ApiCall;

// False, with the error filled in, where no call is possible; the status is then RELMR_USAGE.
bool call_begin(relmr_context *context, ApiCall *call, relmr_error *error);

// Collective. Settles the budget and the scratch folder.
bool call_prepare_memory(ApiCall *call, const relmr_options *options);

// Both hand the outcome to the caller, and leave the context ready for the next call. The first is collective: its
// agreement pairs with whatever collective the other ranks are in.
relmr_status call_conclude(ApiCall *call, relmr_error *error);
relmr_status call_conclude_alone(ApiCall *call, relmr_error *error);

// `options`, or the defaults for NULL.
const relmr_options *options_or_defaults(const relmr_options *options);
