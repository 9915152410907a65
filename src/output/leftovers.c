// Only an output's own drafts go: where locks are local to a node, another output's live draft would look abandoned.
//
// A job lists a folder for its first output there, and notes the stem (the name without the tag) of each draft that it
// sees. It lists the folder again only for an output whose stem is noted. The empty stem notes the folder itself.
#include "output/leftovers.h"

#include <fcntl.h>
#include <search.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    dev_t device;
    ino_t inode;
    Bytes stem;
} Note;

static int compare_notes(const void *first, const void *second) {
    const Note *a = first;
    const Note *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return bytes_compare(a->stem, b->stem);
}

static bool is_noted(const FolderNotes *notes, const struct stat *folder, Bytes stem) {
    return notes && tfind(&(Note){folder->st_dev, folder->st_ino, stem}, &notes->tree, compare_notes);
}

static bool take_note(FolderNotes *notes, const struct stat *folder, Bytes stem) {
    if (!notes || is_noted(notes, folder, stem))
        return true;
    Note *note = ARENA_NEW(notes->arena, Note, 1);
    const char *text = arena_copy(notes->arena, stem.data, stem.size);
    if (!note || !text)
        return false;
    *note = (Note){folder->st_dev, folder->st_ino, {text, stem.size}};
    return tsearch(note, &notes->tree, compare_notes) ||
           fail(notes->arena->ctx, STATUS_FAILED, "out of memory on rank 0, listing an output's folder");
}

void folder_notes_free(FolderNotes *notes) {
    tdestroy(notes->tree, leave_to_arena);
    notes->tree = NULL;
}

// Empty unless `name` is that of a draft.
static Bytes stem_of(const char *name) {
    const size_t size = strlen(name);
    const size_t mark = strlen(DRAFT_MARK);
    if (name[0] != '.' || size <= mark + DRAFT_TAG_DIGITS)
        return bytes_of("");
    const char *tag = name + size - DRAFT_TAG_DIGITS;
    const bool tagged = strncmp(tag - mark, DRAFT_MARK, mark) == 0 && !tag[strspn(tag, "0123456789abcdef")];
    return (Bytes){name, tagged ? size - DRAFT_TAG_DIGITS : 0};
}

static void remove_if_abandoned(int folder, const char *name) {
    const int descriptor = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        (void)unlinkat(folder, name, 0);
    (void)close(descriptor);
}

static bool sweep(DIR *folder, const struct stat *status, const char *own_name, FolderNotes *notes) {
    const Bytes own = stem_of(own_name);
    if (is_noted(notes, status, bytes_of("")) && !is_noted(notes, status, own))
        return true;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        const Bytes stem = stem_of(entry->d_name);
        if (stem.size == 0 || strcmp(entry->d_name, own_name) == 0)
            continue;
        if (bytes_compare(stem, own) == 0)
            remove_if_abandoned(dirfd(folder), entry->d_name);
        else if (!take_note(notes, status, stem))
            return false;
    }
    return take_note(notes, status, bytes_of(""));
}

bool remove_leftovers(const Draft *draft) {
    DIR *folder = draft_folder(draft);
    if (!folder)
        return true; // one may write to a folder without the right to list it
    struct stat status;
    const bool ok = fstat(dirfd(folder), &status) != 0 ||
                    sweep(folder, &status, basename(draft->path.data), draft->options->folder_notes);
    (void)closedir(folder);
    return ok;
}
