// The communicator behind a context, for the files of this folder alone.
#pragma once

#include "shuffle/comm.h"

#include <mpi.h>

typedef struct Comm {
    MPI_Comm mpi;                         // a duplicate, so that no message of the caller meets ours
    NodePlace node;                       // among the ranks of this machine
    int64_t alarms_sent, alarms_received; // since the last failure was agreed on
    bool heard_lower_rank;                // one of those alarms came from a lower rank
} Comm;

// Collective. comm_agree() that also tells whether `*flag` is set on any rank.
bool comm_agree_any(Context *ctx, bool *flag);
