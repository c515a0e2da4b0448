#!/usr/bin/env bash
# One shard of a sweep for each task of a Slurm job array. From the repository's root, or with TRAINYARD=trainyard
# in the environment if it is installed:
#
#   sbatch configs/sweep.sbatch configs/study_schedulers.yaml [more flags of trainyard sweep]
#
# All tasks write to one folder on the shared file system, and the last to end leaves the complete tables.
# If some were cut short, submit it again: it does only what is missing.
#
#SBATCH --job-name=trainyard
#SBATCH --array=1-8
#SBATCH --cpus-per-task=16
#SBATCH --time=02:00:00
set -euo pipefail

exec "${TRAINYARD:-build/trainyard}" sweep "$@" \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --threads "${SLURM_CPUS_PER_TASK:-1}"
