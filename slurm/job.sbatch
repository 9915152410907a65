#!/bin/bash
#SBATCH --job-name=relmr
#SBATCH --ntasks=4
#SBATCH --time=00:30:00
#SBATCH --output=relmr-%j.log
#
# One job. The arguments are relmr's, and its inputs and outputs must be where all nodes see them:
#
#     slurm/submit --ntasks=64 slurm/job.sbatch join 'l2b.h5:/BEAM*' 'l4a.h5:/BEAM*' --on shot_number -o shots.h5

# sbatch runs a copy of this script, so Slurm is asked where the original is.
here=${RELMR_SLURM:-$(dirname "$0")}
if [[ ! -f $here/launch.sh ]]; then
    original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
    here=$(dirname "${original%%.sbatch*}")
fi
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

run_relmr "$@"
