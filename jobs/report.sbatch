#!/usr/bin/env bash
# Reports on the sweep in the current folder. `spanmix sweep --slurm` submits it to follow the runs.
#
#SBATCH --job-name=spanmix-report
#SBATCH --open-mode=truncate
#SBATCH --time=01:00:00
#SBATCH --ntasks=1
set -euo pipefail

# shellcheck source=jobs/common.sh
source "$SPANMIX_JOBS/common.sh"

enter_environment
"$spanmix" report . --save
