# Your cluster's settings: the one file in this folder to edit. A variable that is already set wins.
# shellcheck shell=bash

# `submit` and `relmr-scale --slurm` pass these to sbatch. Empty leaves Slurm's default.
: "${RELMR_ACCOUNT:=}"
: "${RELMR_PARTITION:=}"

# srun or mpirun. For srun, the plugin that fits relmr's MPI: pmix for Open MPI, pmi2 for MPICH (see srun --mpi=list).
: "${RELMR_LAUNCHER:=srun}"
: "${RELMR_MPI:=pmix}"

# The command: a name on PATH once the modules are loaded, or a path.
: "${RELMR:=relmr}"

# A folder on each node's own disk, for what does not fit in memory.
: "${RELMR_SCRATCH:=${SLURM_TMPDIR:-${TMPDIR:-/tmp}}}"

# Where each run's statistics are kept.
: "${RELMR_STATS:=relmr-stats}"

# How often requeue.sbatch may put a job back in the queue.
: "${RELMR_MOST_REQUEUES:=50}"

# Runs at the start of each job. Load the modules that relmr was built with.
load_modules() {
    : # module load openmpi hdf5
}
