#!/bin/bash
#SBATCH --job-name=relmr-array
#SBATCH --ntasks=4
#SBATCH --time=00:30:00
#SBATCH --output=relmr-%A_%a.log
#
# The same command for each snapshot. In the arguments, {} is the task's number, and {3} the same with 3 digits:
#
#     slurm/submit --array=0-99 slurm/array.sbatch select 'snap_{3}.*.h5:/PartType1' --where 'halo > 0' -o 'bound_{}.h5'

# sbatch runs a copy of this script, so Slurm is asked where the original is.
here=${RELMR_SLURM:-$(dirname "$0")}
if [[ ! -f $here/launch.sh ]]; then
    original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p' | head -n 1)
    here=$(dirname "${original%%.sbatch*}")
fi
# shellcheck source=slurm/launch.sh
source "$here/launch.sh" || exit

number=${SLURM_ARRAY_TASK_ID:?submit this script with --array, such as --array=0-99}
arguments=("${@//'{}'/$number}")
for digits in {1..9}; do
    printf -v padded '%0*d' "$digits" "$number"
    arguments=("${arguments[@]//"{$digits}"/$padded}")
done
run_relmr "${arguments[@]}"
