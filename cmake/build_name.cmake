# A script that writes OUTPUT, a C file with SOURCE's revision and DETAILS, if it would differ.
cmake_minimum_required(VERSION 3.20)

# Without the test for .git, an unpacked archive would take the revision of a repository around it.
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if("${revision}" STREQUAL "")
  set(revision unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
  CONTENT "const char sm_build_name[] = \"revision @revision@, @DETAILS@\";\n")
