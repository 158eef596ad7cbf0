# libspanmix, shared and static, with its header, a pkg-config file and a CMake package.
include(CMakePackageConfigHelpers)

# Both are made of one object, which holds only what the public functions reach, and in which no
# other symbol is global. So a static link cannot clash with a host's names either.
list(REMOVE_ITEM library_parts sm_api)
list(REVERSE library_parts)
if(SPANMIX_CJSON_SOURCE)
  list(APPEND library_parts cjson)
endif()
list(TRANSFORM library_parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_custom_command(OUTPUT libspanmix.o
  COMMAND ${CMAKE_LINKER} -r --gc-sections --gc-keep-exported -o libspanmix.o
    --whole-archive $<TARGET_FILE:sm_api> --no-whole-archive ${archives}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=spanmix_* libspanmix.o
  DEPENDS sm_api ${library_parts} VERBATIM)
add_custom_target(library_object DEPENDS libspanmix.o)

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(spanmix_${kind} ${type} libspanmix.o)
  add_dependencies(spanmix_${kind} library_object)
  set_target_properties(spanmix_${kind} PROPERTIES OUTPUT_NAME spanmix LINKER_LANGUAGE C)
  target_include_directories(spanmix_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endforeach()
set_target_properties(spanmix_shared PROPERTIES EXPORT_NAME spanmix VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

# As files, so that the installed package needs no search for them.
set(dependencies ${LIBS_LINK_LIBRARIES} ${CJSON_LINK_LIBRARIES} ${BLAS_LIBRARIES} ${onednn_library}
  ${OpenMP_C_LIB_NAMES} m)
# auditwheel expects every Linux to have GLib, which small ones lack. So a wheel has a hidden copy.
if(SKBUILD)
  pkg_check_modules(GLIB QUIET glib-2.0)
  find_library(glib_archive libglib-2.0.a PATHS ${GLIB_LIBDIR} NO_DEFAULT_PATH)
endif()
if(glib_archive)
  list(FILTER dependencies EXCLUDE REGEX "libglib-2")
  list(REMOVE_ITEM GLIB_STATIC_LIBRARIES glib-2.0)
  list(PREPEND dependencies ${glib_archive} ${GLIB_STATIC_LIBRARIES})
  target_link_options(spanmix_shared PRIVATE LINKER:--exclude-libs,ALL)
endif()
target_link_libraries(spanmix_shared PRIVATE ${dependencies})
target_link_options(spanmix_shared PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
target_link_libraries(spanmix_static INTERFACE ${dependencies})
list(TRANSFORM dependencies REPLACE "^[^/-].*" "-l\\0")
list(JOIN dependencies " " private_libraries)
configure_file(packaging/spanmix.pc.in spanmix.pc @ONLY)

write_basic_package_version_file(spanmix-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS spanmix_shared spanmix_static EXPORT spanmix DESTINATION lib)
install(EXPORT spanmix NAMESPACE spanmix:: FILE spanmix-config.cmake DESTINATION lib/cmake/spanmix)
install(FILES ${PROJECT_BINARY_DIR}/spanmix-config-version.cmake DESTINATION lib/cmake/spanmix)
install(FILES ${PROJECT_BINARY_DIR}/spanmix.pc DESTINATION lib/pkgconfig)
install(FILES include/spanmix.h DESTINATION include)

# For pyproject.toml.
install(FILES $<TARGET_FILE:spanmix_shared> DESTINATION spanmix RENAME libspanmix.so
  COMPONENT python EXCLUDE_FROM_ALL)
