// Results as tables in memory.
#pragma once

#include "output/writer.h"

Writer *memory_writer_create(const WriteJob *job);
