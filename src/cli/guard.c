#include "cli/guard.h"

#include "cli/own_ranks.h"

#include <errno.h>
#include <string.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

// One step may compute for this long, and for a second more for each so many bytes that it may have to go through.
enum { PATIENCE_SECONDS = 5, SLOWEST_BYTES_PER_SECOND = 1 << 20, MOST_PATIENCE_SECONDS = 3600 };

// Other ranks may meet the same damage, and the launcher ends them once the first has spoken.
enum { SECONDS_TO_LET_OTHERS_SPEAK = 2, LONGEST_WAIT_SECONDS = 8 };

// In a second, a loop takes fewer clock ticks than this in the kernel. Opening thousands of files takes more.
enum { BUSY_KERNEL_TICKS = 3 };

enum { HANDLER_STACK_BYTES = 256 << 10 };

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { CRASH_COUNT = sizeof CRASHES / sizeof *CRASHES };

static const relmr_context *volatile guarded;
static int own_rank;
static struct sigaction displaced[CRASH_COUNT];

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): these functions only load and store words
static relmr_reading now_reading(void) {
    return guarded ? relmr_now_reading(guarded) : (relmr_reading){0};
}

static void give_up(const char *file, const char *what) {
    const int wait = own_rank * SECONDS_TO_LET_OTHERS_SPEAK;
    (void)sleep((unsigned)(wait < LONGEST_WAIT_SECONDS ? wait : LONGEST_WAIT_SECONDS));
    const char *const parts[] = {"relmr: error: cannot read ", file,
                                 ", which may be damaged: the library that reads it ", what};
    char message[sizeof(relmr_error)];
    char *end = message;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        end = mempcpy(end, parts[i], strnlen(parts[i], sizeof message / 2));
    (void)!write(STDERR_FILENO, message, (size_t)(end - message));
    own_ranks_note_explained();
    _exit(RELMR_FAILED);
}

static void on_crash(int number) {
    const relmr_reading reading = now_reading();
    if (reading.file)
        give_up(reading.file, "crashed on it\n");
    // A fault comes again at once, and then reaches MPI's report.
    for (size_t i = 0; i < CRASH_COUNT; i++)
        if (CRASHES[i] == number)
            (void)sigaction(number, &displaced[i], NULL);
    (void)raise(number);
}

// Comes after each second that the process computes, so waiting for a disk does not count.
static void on_tick(int number) {
    static uint64_t last_step;
    static uint64_t seconds;
    static clock_t last_kernel_ticks;
    (void)number;
    const int error = errno;
    const relmr_reading reading = now_reading();
    struct tms used;
    (void)times(&used);
    const bool is_stuck =
        reading.file && reading.step == last_step && used.tms_stime - last_kernel_ticks < BUSY_KERNEL_TICKS;
    seconds = is_stuck ? seconds + 1 : 0;
    last_step = reading.step;
    last_kernel_ticks = used.tms_stime;
    if (is_stuck &&
        (seconds >= PATIENCE_SECONDS + reading.bytes / SLOWEST_BYTES_PER_SECOND || seconds >= MOST_PATIENCE_SECONDS))
        give_up(reading.file, "makes no progress in it\n");
    errno = error;
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

static void set_ticks(time_t seconds) {
    (void)setitimer(ITIMER_VIRTUAL, &(struct itimerval){{seconds, 0}, {seconds, 0}}, NULL);
}

void guard_start(const relmr_context *context, int rank) {
    static char handler_stack[HANDLER_STACK_BYTES]; // a loop in a file's tree overflows the ordinary one
    guarded = context;
    own_rank = rank;
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        (void)sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    for (size_t i = 0; i < CRASH_COUNT; i++)
        (void)sigaction(CRASHES[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, &displaced[i]);
    (void)sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    set_ticks(1);
}

void guard_stop(void) {
    set_ticks(0);
    guarded = NULL;
}
