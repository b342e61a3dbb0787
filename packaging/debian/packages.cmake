# CPack's settings: one Debian package for each install component.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
# Debian policy requires an address, and the project has none. RFC 2606 reserves .invalid.
set(CPACK_PACKAGE_CONTACT "Local build of tine <no-contact@tine.invalid>" CACHE STRING
  "The Maintainer field of the Debian packages")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SOURCE tine)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "garbage collector for programs that run long and fork")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/apply-policy.cmake)
set(CPACK_TINE_MULTIARCH ${CMAKE_LIBRARY_ARCHITECTURE})
set(CPACK_TINE_COPYRIGHT_FILE ${CMAKE_CURRENT_BINARY_DIR}/copyright)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libtine1)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
  "This package contains the shared libraries: libtine, and a drop-in for
Boehm's libgc that programs load by LD_PRELOAD or by their run path.")
# The symbols would allow 2.35, but a forked child lists its libraries by a request that is new in 2.36.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libc6 (>= 2.36)")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS OFF)
# CPack's own shlibs file would list the drop-in as the provider of libgc.so.1.
foreach(name shlibs triggers)
  configure_file(debian/${name} ${name} @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libtine-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
  "This package contains the header, the static libraries, and the pkg-config
and CMake files of libtine and of the drop-in for Boehm's libgc.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libtine1 (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS libgc-dev)

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME tine)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION
  "This package contains the manual and the tine command, which runs programs
on the collector and inspects the memory of any process.")
set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS "libtine1 (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS libtine-dev)

# Version 0.1.0 of the package tine contained these packages' files.
foreach(component RUNTIME DEVELOPMENT)
  set(CPACK_DEBIAN_${component}_PACKAGE_BREAKS "tine (<< 0.2.0)")
  set(CPACK_DEBIAN_${component}_PACKAGE_REPLACES "tine (<< 0.2.0)")
endforeach()
include(CPack)
