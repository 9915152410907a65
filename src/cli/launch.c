#include "cli/launch.h"

#include <mpi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROC_BYTES = 1024, FIRST_DESCRIPTORS = 64 };

// The innermost launcher comes first: mpirun may run inside a step of Slurm's.
static const char *const COUNTERS[][2] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                          {"PMI_SIZE", "PMI_RANK"},
                                          {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
                                          {NULL, NULL}};

static bool any_is_set(const char *const *names) {
    while (*names && !getenv(*names))
        names++;
    return *names;
}

static long number_in(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

#ifdef OPEN_MPI
// Asked in a child, since asking fixes the settings that a lone rank has yet to make.
static bool has_slurm_pmi(void) {
    static const char *const marks[] = {"pmix_s1_major_version", "pmix_s2_major_version", "pmix_cray_major_version"};
    const pid_t child = fork();
    if (child == 0) {
        int unused = 0;
        bool found = MPI_T_init_thread(MPI_THREAD_SINGLE, &unused) != MPI_SUCCESS;
        for (size_t i = 0; !found && i < sizeof marks / sizeof *marks; i++)
            found = MPI_T_cvar_get_index(marks[i], &unused) == MPI_SUCCESS;
        _exit(found);
    }
    int status = 1;
    return child < 0 || waitpid(child, &status, 0) != child || status != 0;
}

// Without PMIx or a PMI that it was built for, Open MPI 4 aborts in every task of srun, and advises a rebuild.
static bool can_reach_launcher(void) {
    return any_is_set((const char *[]){"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "FLUX_JOB_ID", NULL}) ||
           !getenv("SLURM_STEP_ID") || has_slurm_pmi();
}
#else
static bool can_reach_launcher(void) {
    return true;
}
#endif

// The start of a file of /proc/PROCESS, with a NUL after it. Returns its size.
static size_t read_proc(long process, const char *name, char text[PROC_BYTES]) {
    (void)snprintf(text, PROC_BYTES, "/proc/%ld/%s", process, name);
    FILE *file = fopen(text, "re");
    const size_t size = file ? fread(text, 1, PROC_BYTES - 1, file) : 0;
    if (file)
        (void)fclose(file);
    text[size] = '\0';
    return size;
}

// Whether a task of Slurm's is a script that has started us, as the other tasks will have. A shell that takes commands
// has no operand, or gives each job a process group. In a container the task's number may be another process's.
static bool is_our_script(long task) {
    char text[PROC_BYTES];
    const char *parent = read_proc(task, "status", text) ? strstr(text, "\nPPid:") : NULL;
    if (!parent || getpgid((pid_t)task) != getpgrp() ||
        !read_proc(strtol(parent + strlen("\nPPid:"), NULL, 10), "comm", text) || strcmp(text, "slurmstepd\n") != 0)
        return false;
    const char *end = text + read_proc(task, "cmdline", text);
    const char *word = text + strlen(text) + 1;
    while (word < end && *word == '-')
        word += strlen(word) + 1;
    return word < end;
}

// Under `srun -n 4 --pty bash` only task 0 has the terminal, and the other shells have ended. What is typed there
// inherits the variables of a step of four. So do steps and launchers that are started from there.
static bool is_typed_in_a_step(void) {
    const long task = number_in("SLURM_TASK_PID");
    return getenv("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0 &&
           !any_is_set((const char *[]){"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS", NULL}) && task != getpid() &&
           !is_our_script(task);
}

void launch_forget(const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        for (char **entry = environ; *entry;) {
            char name[PROC_BYTES];
            (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
            const bool matches = strncmp(name, *prefixes, strlen(*prefixes)) == 0;
            entry = matches && getenv(name) && unsetenv(name) == 0 ? environ : entry + 1;
        }
    }
}

bool launch_fail(relmr_error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return false;
}

Launch launch_examine(void) {
    if (is_typed_in_a_step()) {
        launch_forget((const char *[]){"PMI_", "PMIX_", NULL}); // by these MPI would look for the step's other tasks
        return (Launch){.tasks = 1};
    }
    static const char *const marks[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD",
                                        "SLURM_STEP_ID",        NULL};
    Launch launch = {.has_launcher = any_is_set(marks) && can_reach_launcher(), .tasks = 1};
    for (size_t i = 0; !launch.variable && COUNTERS[i][0] && number_in("RELMR_ALONE") != 1; i++)
        if (getenv(COUNTERS[i][0]))
            launch = (Launch){.has_launcher = launch.has_launcher,
                              .tasks = number_in(COUNTERS[i][0]),
                              .task = number_in(COUNTERS[i][1]),
                              .variable = COUNTERS[i][0]};
    return launch;
}

void launch_leave(void) {
    const Launch launch = launch_examine();
    if (launch.has_launcher || launch.variable)
        launch_forget((const char *[]){"OMPI_", "OPAL_USER_", "ORTE_", "PRTE_", "PMI_", "PMIX_", "MPI_LOCAL", "HYDI_",
                                       "SLURM_STEP", NULL});
}

bool launch_check_alone(const Launch *launch, relmr_error *error) {
    return (!launch->has_launcher && !launch->variable) ||
           launch_fail(error, "-n starts ranks of its own, but a launcher such as mpirun or srun has started this "
                              "process; leave out one of the two");
}

// On its own, Open MPI would start a daemon, which needs ssh on PATH, and probe networks that one rank has no use for.
// Under a launcher these settings would shut out the cluster's fast network.
static void prepare_lone_rank(void) {
    (void)setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    (void)setenv("OMPI_MCA_pml", "ob1", 0);
    (void)setenv("OMPI_MCA_btl", "self", 0);
    // All lone ranks of a user get the same session folder, and one that ends removes it under one that starts.
    (void)setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    (void)unsetenv("SLURM_STEP_ID"); // by which it would take itself for a task of srun
}

// MPI_Finalize sends two short messages to the launcher by TCP, and Nagle's algorithm holds the second back for 40 ms.
// PMIx has no setting for that. Its socket is among the first descriptors.
static void hasten_sockets(void) {
    for (int descriptor = STDERR_FILENO + 1; descriptor < FIRST_DESCRIPTORS; descriptor++)
        (void)setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

// The network libraries that MPI loads take a thousand short sleeps, and by default Linux stretches each by half.
bool launch_start_mpi(const Launch *launch) {
    if (!launch->has_launcher)
        prepare_lone_rank();
    // PnetCDF opens files through MPI-IO, where Open MPI would make files of its own for a shared pointer that is never
    // used.
    (void)setenv("OMPI_MCA_sharedfp", "^sm,lockedfile", 0);
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    const bool started = MPI_Init(NULL, NULL) == MPI_SUCCESS;
    (void)prctl(PR_SET_TIMERSLACK, 0UL); // the default again
    if (launch->is_own)
        hasten_sockets();
    return started;
}

bool launch_check(const Launch *launch, int ranks, relmr_error *error) {
    if (ranks > 1 || launch->tasks <= 1)
        return true;
    if (launch->is_own)
        return launch_fail(error, "the launcher of -n does not suit the MPI that `relmr --version` names; set "
                                  "RELMR_MPIEXEC to the path of that MPI's own");
    return launch_fail(
        error,
        "%ld tasks were started (%s), but MPI sees each as a job of one rank, so all would do the same work. "
        "Use the mpirun of the MPI that `relmr --version` names, or give srun the plugin for it: --mpi=pmix "
        "for Open MPI, --mpi=pmi2 for MPICH; `srun --mpi=list` shows the choice. If each task is meant to "
        "run a job of its own, set RELMR_ALONE=1",
        launch->tasks, launch->variable);
}
