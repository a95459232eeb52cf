#!/bin/bash
# Runs gpuvet on every node of the job, then compares the nodes. Arguments go to gpuvet:
#
#   sbatch --nodes=16 --gres=gpu:8 --time=15 gpuvet.sbatch --expect count=8
#
#SBATCH --job-name=gpuvet
#SBATCH --output=gpuvet-%j.out
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --no-requeue
set -eu

folder=gpuvet-${SLURM_JOB_ID:?submit this script with sbatch}
mkdir "$folder" "$folder/reports"
echo "$SLURM_JOB_NODELIST" >"$folder/nodes"

# Whatever the site's defaults, a node that fails, dies or ends early must not stop the others.
# Each gets all its CPUs, so that buffers can be placed beside any card.
srun --kill-on-bad-exit=0 --no-kill --wait=0 --cpu-bind=none \
    gpuvet "$@" --output "$folder/reports/%h.json" >/dev/null || true

exec gpuvet compare "$folder/reports" --nodes "$folder/nodes" --output "$folder/summary.html"
