# shellcheck shell=bash disable=SC2034
# Everything that differs from one cluster to another. Edit this file, or write the settings that
# you change in ~/.config/spanmix/site.sh, or in a file that SPANMIX_SITE names.

# Options that jobs/submit passes to sbatch, such as (--partition=cpu --account=nlp).
sbatch_options=()

# "srun" needs a Slurm with PMIx (see `srun --mpi=list`). "mpirun" needs an Open MPI with Slurm
# support. The options follow the launcher's name, such as (--cpu-bind=cores).
launcher=srun
launcher_options=()

# The program, at a path that every node sees. A sweep names its own. These scripts lie beside
# build/ in a checkout, and in share/spanmix/jobs/ in an installation.
case $SPANMIX_JOBS in
*/share/spanmix/jobs | */share/spanmix/jobs/) program_folder=$SPANMIX_JOBS/../../../bin ;;
*) program_folder=$SPANMIX_JOBS/../build ;;
esac
spanmix=${SPANMIX_PROGRAM:-${SPANMIX_BUILD:-$program_folder}/spanmix}

# The time budget ends this many seconds before the job does, to cover launch and exit. spanmix
# allows for its last step and checkpoint by itself.
margin_seconds=60

# A job gives up after this many starts in a row that saved nothing new.
max_idle_starts=3

# Runs at the start of each job.
set_up_environment() {
    : # module load gcc openmpi openblas hdf5
}
