#include "cli/launcher.h"

#include "cli/idle.h"
#include "cli/launch.h"
#include "cli/stand_in.h"
#include "relmr/relmr.h"

#include <errno.h>
#include <ftw.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

// From the library up to its prefix, as in PREFIX/lib/x86_64-linux-gnu/openmpi/lib/libmpi.so.
enum { MOST_LEVELS = 5 };

// A socket's path has 107 bytes at most.
enum { LONGEST_PARENT_FOLDER = 80 };

// Open MPI maps a file of 4 MiB for each rank, or 16 MiB in version 5. A container's /dev/shm may hold only 64 MiB.
enum { FOLDER_BYTES_PER_RANK = 20 << 20 };

// The launcher may have failed for want of descriptors.
enum { OPEN_FOLDERS = 1 };

typedef struct {
    const char *name;
    const char *value;
} Variable;

// The first names are those that stay apart where one prefix has several MPIs, as Debian's does.
#ifdef OPEN_MPI
static const char *const PROGRAMS[] = {"mpirun.openmpi", "orterun", "mpirun", NULL};
#else
static const char *const PROGRAMS[] = {"mpiexec.hydra", "mpiexec.mpich", "mpiexec", NULL};
#endif

// Shared memory alone, and no search for networks or devices.
static const Variable ONE_MACHINE[] = {
    {"HWLOC_COMPONENTS", "-linuxio,-pci,-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl,-x86"},
    {"HWLOC_PLUGINS_PATH", "/dev/null"},
    {"PMIX_MCA_gds", "hash"}, // its store in shared files takes 10 ms to set up, and pays only for large jobs
    {"UCX_TLS", "self,sm"},
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self,vader"},
    {"OMPI_MCA_shmem", "mmap"}, // the default, but chosen without a trial file outside the folder
    {NULL, NULL},
};

// By these a launcher would find a batch system's allocation, or other hosts.
static const char *const ELSEWHERE[] = {"SLURM_",  "PBS_",  "LSB_",        "PE_HOSTFILE",     "LOADL_",
                                        "COBALT_", "FLUX_", "HYDRA_HOST_", "HYDRA_BOOTSTRAP", NULL};

static void set_variables(const Variable *variables, bool replace) {
    for (; variables->name; variables++)
        (void)setenv(variables->name, variables->value, replace);
}

static int note_mpi_library(struct dl_phdr_info *object, size_t size, void *path) {
    static const char *const names[] = {"/libmpi.so", "/libmpich.so", NULL};
    (void)size;
    for (const char *const *name = names; *name; name++)
        if (strstr(object->dlpi_name, *name))
            return realpath(object->dlpi_name, path) != NULL;
    return 0;
}

// It goes by the library that is loaded, since a module or LD_LIBRARY_PATH may have replaced that of the build.
static bool find_program(char program[PATH_MAX]) {
    const char *chosen = getenv("RELMR_MPIEXEC");
    if (chosen && *chosen)
        return snprintf(program, PATH_MAX, "%s", chosen) > 0;
    char prefix[PATH_MAX];
    if (!dl_iterate_phdr(note_mpi_library, prefix))
        return false;
    char *slash = NULL;
    for (int level = 0; level < MOST_LEVELS && (slash = strrchr(prefix, '/')); level++) {
        *slash = '\0';
        for (const char *const *name = PROGRAMS; *name; name++)
            if (snprintf(program, PATH_MAX, "%s/bin/%s", prefix, *name) < PATH_MAX && access(program, X_OK) == 0)
                return true;
    }
    return false;
}

static bool make_folder_in(const char *parent, Launcher *launcher) {
    struct statvfs room;
    if (!parent || *parent != '/' || strlen(parent) > LONGEST_PARENT_FOLDER || statvfs(parent, &room) != 0)
        return false;
    errno = ENOSPC;
    (void)snprintf(launcher->folder, sizeof launcher->folder, "%s/relmr-XXXXXX", parent);
    return room.f_bavail * room.f_frsize / FOLDER_BYTES_PER_RANK >= (size_t)launcher->ranks &&
           mkdtemp(launcher->folder);
}

bool launcher_prepare(Launcher *launcher, int ranks, relmr_error *error) {
    static const char BACKING[] = "OMPI_MCA_btl_vader_backing_directory";
    launcher->ranks = ranks;
    if (!find_program(launcher->program))
        return launch_fail(error, "-n finds no launcher beside the MPI library that `relmr --version` names; install "
                                  "it, or set RELMR_MPIEXEC to its path");
    if (!realpath("/proc/self/exe", launcher->relmr))
        return launch_fail(error, "-n cannot find relmr's own file by /proc/self/exe: %s", strerror(errno));
    if (!make_folder_in(getenv(BACKING), launcher) && !make_folder_in("/dev/shm", launcher) &&
        !make_folder_in(getenv("TMPDIR"), launcher) && !make_folder_in("/tmp", launcher))
        return launch_fail(error, "-n %d cannot make a folder for %d MiB in /dev/shm, TMPDIR or /tmp: %s", ranks,
                           ranks * (FOLDER_BYTES_PER_RANK >> 20), strerror(errno));
    (void)setenv(BACKING, launcher->folder, 1);
    set_variables(ONE_MACHINE, false);
    idle_ranks_yield(ranks > relmr_usable_cores());
    return true;
}

void launcher_execute(const Launcher *launcher) {
    char ranks[16];
    char hosts[32];
    (void)snprintf(ranks, sizeof ranks, "%d", launcher->ranks);
    (void)snprintf(hosts, sizeof hosts, "localhost:%d", launcher->ranks);
    launch_forget(ELSEWHERE);
    // Each pair is for Open MPI 4 and 5. Both insist on a way to reach other hosts, though they never use it.
    set_variables((const Variable[]){{"TMPDIR", launcher->folder},
                                     {"OMPI_MCA_orte_tmpdir_base", launcher->folder},
                                     {"PRTE_MCA_prte_tmpdir_base", launcher->folder},
                                     {"OMPI_MCA_orte_default_hostfile", "none"},
                                     {"PRTE_MCA_prte_default_hostfile", "none"},
                                     {"OMPI_MCA_plm", "isolated"},
                                     {"PRTE_MCA_plm", "ssh"},
                                     {"PRTE_MCA_plm_ssh_agent", "/bin/false"},
                                     {NULL, NULL}},
                  true);
    // A stand-in that is linked with UCX would spend 0.4 s on patching mmap, before main.
    (void)setenv("UCX_MEM_EVENTS", "no", 1);
    // It insists on a working folder that it can enter, which the ranks can do without.
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || access(here, X_OK) != 0)
        (void)!chdir(launcher->folder);
    // It keeps several descriptors for each rank.
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    const char *program = launcher->program;
#ifdef OPEN_MPI
    (void)execlp(program, program, "--allow-run-as-root", "--bind-to", "none", "--host", hosts, "-n", ranks,
                 launcher->relmr, STAND_IN_WORD, launcher->folder, NULL);
#else
    (void)execlp(program, program, "-launcher", "fork", "-rmk", "user", "-hosts", hosts, "-n", ranks, launcher->relmr,
                 STAND_IN_WORD, launcher->folder, NULL);
#endif
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

void launcher_remove_folder(const Launcher *launcher) {
    (void)nftw(launcher->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
