# What `cmake --install` and `cpack` produce. No installed file names the prefix, so the tree moves.
# Each component is a Debian package: runtime, development, and by default command.
include(CMakePackageConfigHelpers)

set_target_properties(tine_shared PROPERTIES EXPORT_NAME tine)
install(TARGETS tine_shared tine_static EXPORT tine
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/include/tine.h TYPE INCLUDE COMPONENT development)

set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/tine)
install(EXPORT tine NAMESPACE tine:: FILE tine-config.cmake DESTINATION ${cmake_directory}
  COMPONENT development)
write_basic_package_version_file(tine-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tine-config-version.cmake DESTINATION ${cmake_directory}
  COMPONENT development)

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tine.pc.in tine.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tine.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
  COMPONENT development)

file(READ ${PROJECT_SOURCE_DIR}/LICENSE licence)
configure_file(copyright.in copyright @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/copyright TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)

if(TINE_BUILD_LIBGC)
  # Neither the loader, the linker nor pkg-config searches here, so the system's libgc stays in use.
  set(drop_in_directory ${CMAKE_INSTALL_LIBDIR}/tine)
  install(TARGETS tine_gc tine_gc_static
    LIBRARY DESTINATION ${drop_in_directory} COMPONENT runtime NAMELINK_COMPONENT development
    ARCHIVE DESTINATION ${drop_in_directory} COMPONENT development)

  # The drop-in implements the version of libgc whose headers it is compiled against.
  find_file(TINE_LIBGC_VERSION_HEADER gc/gc_version.h REQUIRED)
  file(STRINGS ${TINE_LIBGC_VERSION_HEADER} libgc_version REGEX "define GC_TMP_VERSION_")
  list(TRANSFORM libgc_version REPLACE "^[^0-9]+([0-9]+).*" "\\1")
  list(JOIN libgc_version . libgc_version)
  configure_file(bdw-gc.pc.in bdw-gc.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bdw-gc.pc DESTINATION ${drop_in_directory}
    COMPONENT development)
endif()

if(TARGET tine_ruby)
  install(TARGETS tine_ruby LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tine COMPONENT runtime)
endif()

if(TINE_BUILD_COMMAND)
  install(TARGETS tine_command)
  install(FILES alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/tine)
  install(FILES tine.bash RENAME tine
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man1/tine.1
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-man-pages $<TARGET_FILE:tine_command> man1
      DEPENDS tine_command write-man-pages print-gnu-help
      VERBATIM)
    add_custom_target(man_pages ALL DEPENDS man1/tine.1)
    install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(debian/packages.cmake)
endif()
