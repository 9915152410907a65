// Opens the inputs of a join so that the keys of one can sieve the other (stages/sieving.h).
#pragma once

#include "exec/producer.h"

// Collective.
bool join_open_inputs(Producer *join);
