#!/bin/bash
#SBATCH --job-name=relmr-join
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=00:10:00
#SBATCH --output=relmr-%j.log
#
# Finds the particles that changed halo between two snapshots. Submit it from the project's folder:
#
#     sbatch slurm/join.sbatch [EARLIER_TABLE LATER_TABLE [OUTPUT]]
#
# The inputs and the output must be on a file system that all nodes share.
set -euo pipefail

# Load the modules that relmr was built with here, such as: module load openmpi hdf5

earlier=${1:-'data/snap_098.*.h5:/PartType1'}
later=${2:-'data/snap_099.*.h5:/PartType1'}
output=${3:-moved-$SLURM_JOB_ID.h5}

# mpirun takes the nodes and the rank count from Slurm. `srun --mpi=pmix` does the same where Slurm has PMIx.
mpirun "${RELMR:-build/relmr}" join "$earlier" "$later" \
    --on ParticleIDs --where 'halo <> halo_2' --columns ParticleIDs,halo,halo_2 -o "$output"
