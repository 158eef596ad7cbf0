#!/usr/bin/env bash
# Runs `spanmix convert` on a compute node, for a corpus that is too large for a login node.
#
#   jobs/submit [SBATCH_OPTION]... convert FORMAT INPUT... -o PAIRS.json [OPTION]...
#
#SBATCH --job-name=spanmix-convert
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --time=01:00:00
#SBATCH --ntasks=1
set -euo pipefail

# sbatch runs a copy of this file, so its own path does not lead to the others.
SPANMIX_JOBS=${SPANMIX_JOBS:-$SLURM_SUBMIT_DIR/jobs}
# shellcheck source=jobs/common.sh
source "$SPANMIX_JOBS/common.sh"

enter_environment
"$spanmix" convert "$@"
