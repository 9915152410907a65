#include "cli/guard.h"

#include "cli/own_ranks.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// One step may compute for this long, and for a second more for each so many bytes that it may have to go through.
enum { PATIENCE_SECONDS = 5, SLOWEST_BYTES_PER_SECOND = 1 << 20, MOST_PATIENCE_SECONDS = 3600 };

// Other ranks may meet the same damage, and the launcher ends them once the first has spoken.
enum { SECONDS_TO_LET_OTHERS_SPEAK = 2, LONGEST_WAIT_SECONDS = 8 };

// In a second, a loop spends less than this in the kernel. Opening thousands of files takes more.
enum { BUSY_KERNEL_MICROSECONDS = 30000 };

enum { HANDLER_STACK_BYTES = 256 << 10 };

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

static struct {
    const relmr_context *volatile context;
    pthread_t thread;
    int rank;
    GiveUp *give_up;
    struct sigaction displaced[SIGNAL_COUNT];
    bool has_own_stack;
    bool has_timer;
    timer_t timer;
    uint64_t last_step; // the rest is as of the last tick
    uint64_t stuck_seconds;
    int64_t kernel_microseconds;
} guard;

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): these functions only load and store words, or call the kernel
static relmr_reading now_reading(void) {
    return guard.context && pthread_equal(pthread_self(), guard.thread) ? relmr_now_reading(guard.context)
                                                                        : (relmr_reading){0};
}

static void end_process(const char *message) {
    const int wait = guard.rank * SECONDS_TO_LET_OTHERS_SPEAK;
    (void)sleep((unsigned)(wait < LONGEST_WAIT_SECONDS ? wait : LONGEST_WAIT_SECONDS));
    char line[2 * sizeof(relmr_error)];
    const char *end = stpcpy(stpcpy(stpcpy(line, "relmr: error: "), message), "\n");
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    own_ranks_note_explained();
    _exit(RELMR_FAILED);
}

static void blame(const char *file, const char *what) {
    const char *const parts[] = {"cannot read ", file, ", which may be damaged: the library that reads it ", what};
    char message[sizeof(relmr_error)];
    char *end = message;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        end = mempcpy(end, parts[i], strnlen(parts[i], sizeof message / 2));
    *end = '\0';
    guard.give_up(message);
}

static void on_crash(int number, siginfo_t *origin, void *unused) {
    (void)unused;
    const relmr_reading reading = now_reading();
    if (reading.file)
        blame(reading.file, "crashed on it");
    // A fault comes again at once, and then reaches the handler of MPI or of the program.
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        if (SIGNALS[i] == number)
            (void)sigaction(number, &guard.displaced[i], NULL);
    if (origin->si_code <= 0)
        (void)raise(number);
}

// Comes after each second that the thread computes, so waiting for a disk does not count.
static void on_tick(int number, siginfo_t *origin, void *unused) {
    (void)number;
    (void)origin;
    (void)unused;
    const int error = errno;
    const relmr_reading reading = now_reading();
    struct rusage used;
    (void)getrusage(RUSAGE_THREAD, &used);
    const int64_t in_kernel = used.ru_stime.tv_sec * 1000000 + used.ru_stime.tv_usec;
    const bool is_stuck = reading.file && reading.step == guard.last_step &&
                          in_kernel - guard.kernel_microseconds < BUSY_KERNEL_MICROSECONDS;
    guard.stuck_seconds = is_stuck ? guard.stuck_seconds + 1 : 0;
    guard.last_step = reading.step;
    guard.kernel_microseconds = in_kernel;
    if (is_stuck && (guard.stuck_seconds >= PATIENCE_SECONDS + reading.bytes / SLOWEST_BYTES_PER_SECOND ||
                     guard.stuck_seconds >= MOST_PATIENCE_SECONDS))
        blame(reading.file, "makes no progress in it");
    errno = error;
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

static void start_ticks(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid); // glibc has no other name for it before 2.41
    guard.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &guard.timer) == 0;
    if (guard.has_timer)
        (void)timer_settime(guard.timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL);
}

void guard_start(const relmr_context *context, int rank, GiveUp *give_up) {
    static char handler_stack[HANDLER_STACK_BYTES]; // a loop in a file's tree overflows the ordinary one
    guard.thread = pthread_self();
    guard.rank = rank;
    guard.give_up = give_up ? give_up : end_process;
    guard.stuck_seconds = 0;
    guard.context = context;
    stack_t present;
    guard.has_own_stack = sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE) &&
                          sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL) == 0;
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        (void)sigaction(SIGNALS[i],
                        &(struct sigaction){.sa_sigaction = SIGNALS[i] == SIGVTALRM ? on_tick : on_crash,
                                            .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
                        &guard.displaced[i]);
    start_ticks();
}

void guard_stop(void) {
    if (guard.has_timer)
        (void)timer_delete(guard.timer);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        (void)sigaction(SIGNALS[i], &guard.displaced[i], NULL);
    if (guard.has_own_stack)
        (void)sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    guard.context = NULL;
}
