#include "cli/descriptors.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Envelope;

bool send_with_descriptor(int connection, struct iovec *parts, size_t count, int descriptor) {
    Envelope envelope = {.bytes = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    if (descriptor >= 0) {
        envelope.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(envelope.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        message.msg_control = &envelope;
        message.msg_controllen = sizeof envelope;
    }
    return TEMP_FAILURE_RETRY(sendmsg(connection, &message, MSG_NOSIGNAL)) > 0;
}

bool send_descriptor(int connection, int descriptor) {
    return send_with_descriptor(connection, &(struct iovec){&(char){0}, 1}, 1, descriptor);
}

bool receive_descriptor(int connection, int *descriptor) {
    Envelope envelope;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &envelope,
                             .msg_controllen = sizeof envelope};
    *descriptor = -1;
    errno = ECONNRESET; // for an end that comes too early
    if (recvmsg(connection, &message, 0) != 1)
        return false;
    if (message.msg_controllen >= CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, envelope.bytes + CMSG_LEN(0), sizeof *descriptor);
    return true;
}
