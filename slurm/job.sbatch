#!/bin/bash
#SBATCH --job-name=relmr
#SBATCH --ntasks=4
#SBATCH --time=00:30:00
#SBATCH --output=relmr-%j.log
#
# One job. The arguments are relmr's, and its inputs and outputs must be where all nodes see them:
#
#     slurm/submit --ntasks=64 slurm/job.sbatch join 'l2b.h5:/BEAM*' 'l4a.h5:/BEAM*' --on shot_number -o shots.h5

# Slurm runs a copy of this script, so it is asked where the original is.
script=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
here=${RELMR_SLURM:-$(dirname "${script%%.sbatch*}")}
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

run_relmr "$@"
