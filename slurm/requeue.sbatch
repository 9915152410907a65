#!/bin/bash
#SBATCH --job-name=relmr-long
#SBATCH --ntasks=4
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --output=relmr-%j.log
#SBATCH --open-mode=append
#
# A job of several statements that may outlast its time limit. Shortly before the limit it stops and goes back in the
# queue, and its next run skips the outputs that are finished:
#
#     slurm/submit --ntasks=256 --time=12:00:00 slurm/requeue.sbatch sql -f pipeline.sql

# sbatch runs a copy of this script, so Slurm is asked where the original is.
here=${RELMR_SLURM:-$(dirname "$0")}
if [[ ! -f $here/launch.sh ]]; then
    original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
    here=$(dirname "${original%%.sbatch*}")
fi
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

status=0
run_relmr --resume "$@" || status=$?
((status == 75)) || exit "$status"

# A run that finished nothing would be followed by the same run for ever.
if ! grep -qs '^ *"outputs_written": [1-9]' "$stats"; then
    echo "Not requeued: this run finished no statement. Give the job more time or more ranks." >&2
elif ((${SLURM_RESTART_COUNT:-0} >= RELMR_MOST_REQUEUES)); then
    echo "Not requeued: the job has been restarted $RELMR_MOST_REQUEUES times, which is RELMR_MOST_REQUEUES." >&2
else
    # One task of an array has the array's own number, which would requeue them all.
    job=$SLURM_JOB_ID
    [[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    echo "Requeueing job $job." >&2
    sleep 3 # a step that is killed as it tidies up leaves folders of PMIx's, on which the next run would fail
    scontrol requeue "$job"
fi
exit "$status"
