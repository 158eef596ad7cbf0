#!/usr/bin/env bash
# Trains many runs, one to an element of a job array. Each element requeues itself as needed.
#
#   jobs/submit [SBATCH_OPTION]... array LIST.tsv
#
# A line of the list holds a config, a run folder and any KEY=VALUE settings, with tabs between
# them. Blank lines and lines that start with # do not count. Element 1 takes the first run.
#
#SBATCH --job-name=spanmix-array
#SBATCH --output=%x-%A_%a.out
#SBATCH --time=04:00:00
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#
# train.sbatch explains these.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# sbatch runs a copy of this file, so its own path does not lead to the others.
SPANMIX_JOBS=${SPANMIX_JOBS:-$SLURM_SUBMIT_DIR/jobs}
# shellcheck source=jobs/common.sh
source "$SPANMIX_JOBS/common.sh"

[[ $# -eq 1 && ${SLURM_ARRAY_TASK_ID:-0} -ge 1 ]] || refuse "expected --array=1-N and LIST.tsv"
line=$(runs_in "$1" | sed -n "${SLURM_ARRAY_TASK_ID}p")
IFS=$'\t' read -r -a fields <<<"$line"
((${#fields[@]} >= 2)) ||
    refuse "$1: run $SLURM_ARRAY_TASK_ID needs a config and a folder, with a tab between them"
settings=("${fields[@]:2}")
train "${fields[0]}" "${fields[1]}" "${settings[@]/#/--set=}"
