// The ranks are forks of the command. So they have its descriptors, terminal, process group and limits, and it sees how
// each ends. MPI's launcher only introduces them to each other, and neither their words nor their data pass through it:
//
//     relmr -+- rank, rank, ...
//            +- keeper --- launcher --- stand-in, stand-in, ...
//
// Nothing outlives the command. The kernel kills the ranks when it dies. They alone hold the writing end of a pipe, the
// lifeline, and when that closes the stand-ins exit, and the keeper ends the launcher and removes its files.
#include "cli/own_ranks.h"

#include "cli/keeper.h"
#include "cli/stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READING, WRITING };
enum { WORDS_BYTES = 1024 };

// Open MPI's ranks print their complaints by way of the launcher.
enum { LAST_WORDS_MILLISECONDS = 200 };

// A launcher can hang before it starts anything, as Open MPI's does when it is short of descriptors.
enum { START_SECONDS = 60, START_SECONDS_PER_RANK = 1 };

// What the ranks tell the command, in memory that they share with it.
static struct {
    atomic_int placed; // ranks that have met a stand-in
    atomic_bool is_explained;
} * news;

void own_ranks_note_explained(void) {
    if (news)
        news->is_explained = true;
}

typedef struct {
    Launcher launcher;
    sigset_t usual_mask;
    int signals; // a descriptor that yields them
    int listener;
    int lifeline[2];
    int words[2];
    char said[WORDS_BYTES]; // the start of what the launcher has printed
    pid_t keeper;
    pid_t *ranks; // 0 for one that has ended
    int running;
    int fatal_signal;
    relmr_status status;
    relmr_error *error;
} Run;

static bool cannot_start(Run *run) {
    run->status = RELMR_FAILED;
    return launch_fail(run->error, "cannot start %d ranks: %s", run->launcher.ranks, strerror(errno));
}

// Signals that end a process wait until its ranks are gone. One that is ignored, as under nohup, stays so.
static sigset_t watched_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGUSR1, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t watched;
    (void)sigemptyset(&watched);
    (void)signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction present;
        if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
            (void)sigaddset(&watched, numbers[i]);
    }
    return watched;
}

static bool start_keeper(Run *run) {
    if (pipe2(run->lifeline, O_CLOEXEC) != 0 || pipe2(run->words, O_CLOEXEC) != 0 ||
        (run->listener = stand_in_listen(run->launcher.folder, run->launcher.ranks)) < 0 || (run->keeper = fork()) < 0)
        return cannot_start(run);
    if (run->keeper == 0) {
        (void)close(run->listener);
        (void)close(run->lifeline[WRITING]);
        keeper_run(&run->launcher, run->lifeline[READING], run->words[WRITING]);
    }
    (void)close(run->words[WRITING]);
    return true;
}

static void become_rank(const Run *run, pid_t command) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != command)
        _exit(RELMR_FAILED);
    (void)close(run->signals);
    (void)close(run->words[READING]);
    (void)sigprocmask(SIG_SETMASK, &run->usual_mask, NULL);
    if (!stand_in_meet(run->listener, run->lifeline[READING]))
        _exit(RELMR_FAILED);
    news->placed++;
    (void)close(run->listener);
    (void)close(run->lifeline[READING]);
}

// True in a rank.
static bool fork_ranks(Run *run) {
    const pid_t command = getpid();
    while (run->running < run->launcher.ranks) {
        const pid_t child = fork();
        if (child < 0)
            return cannot_start(run);
        if (child == 0) {
            become_rank(run, command);
            return true;
        }
        run->ranks[run->running++] = child;
    }
    return false;
}

static void signal_ranks(const Run *run, int number) {
    for (int i = 0; i < run->launcher.ranks; i++)
        if (run->ranks[i])
            (void)kill(run->ranks[i], number);
}

static bool goes_on(const Run *run) {
    return run->running > 0 && run->status == RELMR_OK && !run->fatal_signal;
}

// False once the launcher has ended.
static bool take_words(Run *run) {
    char surplus[WORDS_BYTES];
    const size_t kept = strlen(run->said);
    const size_t room = sizeof run->said - 1 - kept;
    return read(run->words[READING], room ? run->said + kept : surplus, room ? room : sizeof surplus) != 0;
}

// Fails with `what`, and then the launcher's words in one line, without their frames of dashes.
static void fail_with_words(Run *run, const char *what) {
    char *end = run->error->message + snprintf(run->error->message, WORDS_BYTES, "%.*s", WORDS_BYTES - 1, what);
    const char *gap = ": ";
    char *rest = NULL;
    for (char *word = strtok_r(run->said, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest)) {
        if (word[strspn(word, "-=*")]) {
            end = stpcpy(stpcpy(end, gap), word);
            gap = " ";
        }
    }
    run->status = RELMR_FAILED;
}

static void blame_launcher(Run *run, const char *deed) {
    char what[sizeof run->launcher.program + WORDS_BYTES];
    (void)snprintf(what, sizeof what, "the launcher '%s' %s", run->launcher.program, deed);
    fail_with_words(run, what);
}

static void note_end(Run *run, int how) {
    if (WIFSIGNALED(how)) {
        run->fatal_signal = WTERMSIG(how);
    } else if (news->is_explained) {
        run->status = (relmr_status)WEXITSTATUS(how);
    } else {
        struct pollfd words = {run->words[READING], POLLIN, 0};
        while (poll(&words, 1, LAST_WORDS_MILLISECONDS) > 0 && take_words(run))
            continue;
        fail_with_words(run, "MPI failed");
    }
}

static void collect_ranks(Run *run, int options) {
    for (int i = 0; i < run->launcher.ranks; i++) {
        int how = 0;
        if (!run->ranks[i] || waitpid(run->ranks[i], &how, options) <= 0)
            continue;
        if (goes_on(run))
            note_end(run, how);
        run->ranks[i] = 0;
        run->running--;
    }
}

static void take_signal(Run *run) {
    struct signalfd_siginfo received;
    if (read(run->signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGCHLD)
        collect_ranks(run, WNOHANG);
    else if (received.ssi_signo == SIGUSR1)
        signal_ranks(run, SIGUSR1);
    else
        run->fatal_signal = (int)received.ssi_signo;
}

static void watch(Run *run) {
    struct pollfd events[] = {{run->signals, POLLIN, 0}, {run->words[READING], POLLIN, 0}};
    const int patience = 1000 * (START_SECONDS + START_SECONDS_PER_RANK * run->launcher.ranks);
    while (goes_on(run)) {
        const int ready = poll(events, sizeof events / sizeof *events, patience);
        if (ready == 0 && news->placed < run->launcher.ranks)
            blame_launcher(run, "did not start the ranks in time");
        if (ready <= 0)
            continue;
        if (events[0].revents) {
            take_signal(run);
        } else if (!take_words(run)) {
            // The last rank's lifeline closes a moment before its end can be seen.
            if (poll(&(struct pollfd){run->lifeline[READING], POLLIN, 0}, 1, 0) > 0)
                collect_ranks(run, 0);
            else
                blame_launcher(run, "failed");
        }
    }
}

// Once the keeper has removed the folder, its name is free for another user to take.
static void await_keeper(const Run *run) {
    int how = 0;
    if (run->keeper < 0 || waitpid(run->keeper, &how, 0) < 0 || !WIFEXITED(how))
        launcher_remove_folder(&run->launcher);
}

// A rank that crashed has left its own core file, which ours must not replace.
static _Noreturn void die_of(int number) {
    sigset_t only;
    (void)sigemptyset(&only);
    (void)sigaddset(&only, number);
    (void)prctl(PR_SET_DUMPABLE, 0UL);
    (void)signal(number, SIG_DFL);
    (void)sigprocmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    _exit(128 + number); // the first process of a container is immune
}

RanksOutcome own_ranks_run(int ranks, Launch *launch, relmr_error *error) {
    pid_t children[ranks];
    memset(children, 0, sizeof children);
    Run run = {.listener = -1, .lifeline = {-1, -1}, .keeper = -1, .ranks = children, .error = error};
    const sigset_t watched = watched_signals();
    (void)sigprocmask(SIG_BLOCK, &watched, &run.usual_mask);
    if (!launcher_prepare(&run.launcher, ranks, error))
        return (RanksOutcome){.status = RELMR_FAILED};
    news = mmap(NULL, sizeof *news, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    run.signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (run.signals < 0 || news == MAP_FAILED) {
        (void)cannot_start(&run);
    } else if (start_keeper(&run) && fork_ranks(&run)) {
        *launch = (Launch){.has_launcher = true, .is_own = true, .tasks = ranks, .task = run.running};
        return (RanksOutcome){.is_rank = true};
    }
    (void)close(run.listener);
    (void)close(run.lifeline[WRITING]);
    watch(&run);
    signal_ranks(&run, SIGKILL);
    collect_ranks(&run, 0);
    await_keeper(&run);
    if (run.fatal_signal)
        die_of(run.fatal_signal);
    return (RanksOutcome){.status = run.status};
}
