# share/spanmix mirrors the checkout, so that the relative paths in configs hold. The program and
# the job scripts find each other from their own places, so the layout is fixed and can be moved.
set(data share/spanmix)
set(manual share/doc/spanmix)

# Libraries from modules or conda are then found without LD_LIBRARY_PATH. Built with any other
# search path, the program would get an empty entry as padding, which means the current folder.
set_target_properties(spanmix PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS spanmix DESTINATION bin)

install(DIRECTORY configs examples share DESTINATION ${data} PATTERN rebuild EXCLUDE)
install(DIRECTORY jobs DESTINATION ${data} PATTERN submit EXCLUDE)
install(PROGRAMS jobs/submit DESTINATION ${data}/jobs)
install(PROGRAMS scripts/prepare-open-suite scripts/prepare-english scripts/train-english
        scripts/study DESTINATION ${data}/scripts)
install(DIRECTORY docs DESTINATION ${manual})
install(FILES README.md LICENSE DESTINATION ${manual})
install(FILES CONTRIBUTING.md DESTINATION ${manual} OPTIONAL)
install(FILES LICENSE DESTINATION ${manual} RENAME copyright) # where Debian looks
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME spanmix)

function(install_link name target destination)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${destination})
endfunction()
install_link(spanmix-submit ../${data}/jobs/submit bin)
install_link(examples ../../spanmix/examples ${manual}) # the pages link to the sample
install_link(configs ../../spanmix/configs ${manual})
install_link(share ../../spanmix/share ${manual})
install(FILES bench/README.md DESTINATION ${manual}/bench OPTIONAL)

# The manual page is made from the program's help, so it needs a program that runs here.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT spanmix.1
    COMMAND ${PROJECT_SOURCE_DIR}/packaging/write-man-page $<TARGET_FILE:spanmix> spanmix.1
    DEPENDS spanmix packaging/write-man-page packaging/man-page-end.roff VERBATIM)
  add_custom_target(man_page ALL DEPENDS spanmix.1)
  install(FILES ${PROJECT_BINARY_DIR}/spanmix.1 DESTINATION share/man/man1)
endif()
