// Results as Arrow batches, for the caller's receiver.
#pragma once

#include "output/writer.h"

Writer *arrow_writer_create(const WriteJob *job);
