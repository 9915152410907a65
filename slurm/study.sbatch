#!/bin/bash
#SBATCH --time=01:00:00
#
# One job of a scaling study. `relmr-scale --slurm` submits it, with the Python to use and the arguments for itself.

# sbatch runs a copy of this script, so Slurm is asked where the original is.
here=${RELMR_SLURM:-$(dirname "$0")}
if [[ ! -f $here/launch.sh ]]; then
    original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
    here=$(dirname "${original%%.sbatch*}")
fi
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

exec "$1" "$here/relmr-scale" --launcher "${launcher[*]}" --scratch "$RELMR_SCRATCH" "${@:2}"
