// Linked into the sanitized command. LeakSanitizer cannot suppress the leaks of a library that has been unloaded,
// so MPI's plugins must stay.
#include <dlfcn.h>

int dlclose(void *handle) {
    (void)handle;
    return 0;
}
