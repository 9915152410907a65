# What the batch scripts share. They source it inside their job.
# shellcheck shell=bash

# shellcheck source=slurm/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"
load_modules
set -eu # only now, as few module systems can bear it

case $RELMR_LAUNCHER in
srun) launcher=(srun "--mpi=$RELMR_MPI" --wait=30) ;; # the wait ends the others if a rank is killed
mpirun | mpiexec) launcher=("$RELMR_LAUNCHER") ;;
*) echo "RELMR_LAUNCHER is '$RELMR_LAUNCHER', and must be srun or mpirun; see site.sh" >&2 && exit 2 ;;
esac

# run_relmr ARGUMENT...: runs relmr on all tasks of the job, and passes SIGUSR1 on to it.
# Sets `stats` to the file of its statistics. A --stats or --scratch among the arguments wins.
run_relmr() {
    local word previous='' added=() scratch=$RELMR_SCRATCH
    stats=
    for word; do
        [[ $previous != --stats ]] || stats=$word
        [[ $word != --stats=* ]] || stats=${word#*=}
        [[ $word != --scratch && $word != --scratch=* ]] || scratch=
        previous=$word
    done
    if [[ ${1:-ls} != ls ]]; then
        [[ -z $scratch ]] || added+=(--scratch "$scratch")
        if [[ -z $stats ]]; then
            local job=${SLURM_JOB_ID:-$$}
            [[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
            stats=$RELMR_STATS/$job.${SLURM_RESTART_COUNT:-0}.json
            mkdir -p -- "$RELMR_STATS"
            added+=(--stats "$stats")
        fi
    fi

    # Only while it waits for a background command does the shell handle a signal at once.
    "${launcher[@]}" ${SLURM_NTASKS:+-n "$SLURM_NTASKS"} "$RELMR" ${added[@]+"${added[@]}"} "$@" &
    local child=$! status interrupted=yes
    trap 'interrupted=yes; kill -USR1 "$child" 2>/dev/null || true' USR1
    while [[ $interrupted ]]; do
        interrupted='' status=0
        wait "$child" || status=$?
    done
    # Where Slurm has KillOnBadExit, it may kill the last ranks of an orderly stop as they exit.
    # The mpirun of MPICH 4.0 often ends with 0 once it has passed a signal on.
    if ((status > 128 || status == 0)) && grep -qs '^ *"stopped": true' "$stats"; then status=75; fi
    return "$status"
}
