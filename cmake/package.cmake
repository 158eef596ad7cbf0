# `cpack` in the build folder makes a Debian package. It needs dpkg-dev and file.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The spanmix developers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "\
spanmix converts corpora of ellipsis, coreference, bridging and questions to
question-answer pairs, trains BERT and other encoders on them with MPI, and
scores and compares the results. It needs no GPU and no Python.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS # whatever the umask
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the libraries' names do not tell: mpirun, the certificates for downloads, and which of
# OpenBLAS's builds to take.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, ca-certificates")
if(BLA_VENDOR STREQUAL "OpenBLAS")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenblas0-openmp")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client, bash-completion")
include(CPack)
