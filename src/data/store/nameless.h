// Files that have no name, and so vanish however the process ends.
#pragma once

// The folder to spill to: `chosen`, or for NULL that of TMPDIR.
const char *scratch_folder(const char *chosen);

// A descriptor, or -1 with errno set.
int open_nameless(const char *folder);
