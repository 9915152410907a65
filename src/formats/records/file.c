#include "formats/records/file.h"

#include "table/files/read_at.h"

#include <fcntl.h>

bool record_file_open(Context *ctx, const Piece *piece, RecordFile *file) {
    *file = (RecordFile){ctx, piece, open(piece->file, O_RDONLY | O_CLOEXEC)};
    return file->descriptor >= 0 ? record_file_check_unchanged(file)
                                 : fail(ctx, STATUS_FAILED, "cannot open %s: %s", piece->file, strerror(errno));
}

void record_file_close(RecordFile *file) {
    if (file->piece && file->descriptor >= 0)
        (void)close(file->descriptor);
    file->descriptor = -1;
}

bool record_file_read(const RecordFile *file, uint64_t offset, char *target, uint64_t size) {
    const int error = read_at(file->descriptor, offset, target, size);
    return error == 0 || fail(file->ctx, STATUS_FAILED, "cannot read %s: %s", file->piece->file, read_problem(error));
}

bool record_file_check_unchanged(const RecordFile *file) {
    struct stat status;
    return (fstat(file->descriptor, &status) == 0 && stamp_equal(stamp_of(&status), file->piece->stamp)) ||
           fail(file->ctx, STATUS_FAILED, "%s changed while it was being read", file->piece->file);
}
