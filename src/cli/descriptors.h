// Passes descriptors over local sockets. -1 stands for none, and a failure sets errno.
#pragma once

#include <stdbool.h>
#include <sys/uio.h>

// The parts are one packet, or one byte.
bool send_with_descriptor(int connection, struct iovec *parts, size_t count, int descriptor);

// With one byte that means nothing.
bool send_descriptor(int connection, int descriptor);
bool receive_descriptor(int connection, int *descriptor);
