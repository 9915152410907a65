#include "output/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char POSIX_ACL[] = "system.posix_acl_access";
static const char NFS4_ACL[] = "system.nfs4_acl";

bool permissions_read(Context *ctx, const char *file, Permissions *permissions) {
    static const char *const attributes[] = {POSIX_ACL, NFS4_ACL};
    struct stat status;
    if (stat(file, &status) != 0)
        return true;
    *permissions = (Permissions){.is_known = true, .status = status, .acl = permissions->acl};
    if (!buffer_reserve(ctx, &permissions->acl, XATTR_SIZE_MAX))
        return false;
    for (size_t i = 0; !permissions->acl_attribute && i < COUNT_OF(attributes); i++) {
        const ssize_t size = getxattr(file, attributes[i], permissions->acl.data, XATTR_SIZE_MAX);
        if (size < 0 && errno != ENODATA && errno != EOPNOTSUPP)
            return fail(ctx, STATUS_FAILED, "cannot read the ACL of '%s': %s", file, strerror(errno));
        permissions->acl_attribute = size > 0 ? attributes[i] : NULL;
        permissions->acl.size = size > 0 ? (size_t)size : 0;
    }
    return true;
}

static bool give_group(int descriptor, gid_t group) {
    struct stat status;
    return (fstat(descriptor, &status) == 0 && status.st_gid == group) || fchown(descriptor, (uid_t)-1, group) == 0;
}

static bool give_rights(const Permissions *permissions, int descriptor) {
    const bool has_group = give_group(descriptor, permissions->status.st_gid);
    // An ACL sets the mode too. Its mask shows there as the group's rights, so the mode alone would give too much.
    if (permissions->acl_attribute)
        return has_group &&
               fsetxattr(descriptor, permissions->acl_attribute, permissions->acl.data, permissions->acl.size, 0) == 0;
    // The mode would bring to life the entries that the folder has handed down.
    if (fremovexattr(descriptor, POSIX_ACL) != 0 && errno != ENODATA && errno != EOPNOTSUPP)
        return false;
    const mode_t mode = permissions->status.st_mode & ACCESSPERMS;
    const mode_t common = mode >> 3 & mode & S_IRWXO; // to the group and the others
    const mode_t safe = has_group ? mode : (mode & S_IRWXU) | common << 3 | common;
    (void)fchmod(descriptor, safe); // not every file system has modes
    return safe == mode;
}

bool permissions_apply(const Permissions *permissions, int descriptor) {
    const bool given = give_rights(permissions, descriptor);
    // Only root can give a file away.
    const bool has_owner = geteuid() != 0 || fchown(descriptor, permissions->status.st_uid, (gid_t)-1) == 0;
    return given && has_owner;
}
