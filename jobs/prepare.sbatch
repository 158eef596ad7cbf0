#!/usr/bin/env bash
# Tokenizes pairs files on one node, so that the nodes of a training job do not wait for that.
#
#   jobs/submit [SBATCH_OPTION]... prepare MODEL PAIRS.json...
#
# The shards of data/train.json go to data/train.json.shards, which a config can name in its place.
#
#SBATCH --job-name=spanmix-prepare
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --time=01:00:00
#SBATCH --ntasks=1
#
# Each CPU takes one file at a time.
#SBATCH --cpus-per-task=4
set -euo pipefail

# sbatch runs a copy of this file, so its own path does not lead to the others.
SPANMIX_JOBS=${SPANMIX_JOBS:-$SLURM_SUBMIT_DIR/jobs}
# shellcheck source=jobs/common.sh
source "$SPANMIX_JOBS/common.sh"

(($# >= 2)) || refuse "expected MODEL PAIRS.json..."
enter_environment
printf '%s\0' "${@:2}" | xargs -0 -P "${SLURM_CPUS_PER_TASK:-1}" -I '{pairs}' \
    "$spanmix" shard --model "$1" -o '{pairs}.shards' -- '{pairs}'
