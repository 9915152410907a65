#!/bin/bash
#SBATCH --time=01:00:00
#
# One job of a scaling study. `relmr-scale --slurm` submits it, with the Python to use and the arguments for itself.

# Slurm runs a copy of this script, so it is asked where the original is.
script=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
here=${RELMR_SLURM:-$(dirname "${script%%.sbatch*}")}
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

exec "$1" "$here/relmr-scale" --launcher "${launcher[*]}" --scratch "$RELMR_SCRATCH" "${@:2}"
