// The binary and ASCII tables of FITS files, after version 4.0 of the standard.
#pragma once

#include "table/format.h"

extern const InputFormat fits_input_format;

// Whether this build has CFITSIO.
extern const bool HAS_FITS;
