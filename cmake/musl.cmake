# Toolchain file: the default GCC against Debian's musl-dev. musl-gcc would call Debian's older GCC.
# On a distribution whose C library is musl, no toolchain file is needed.
cmake_host_system_information(RESULT processor QUERY OS_PLATFORM)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${processor})
set(CMAKE_C_COMPILER gcc)
# The headers of Linux, libgc and Valgrind are searched after musl's.
set(CMAKE_C_FLAGS_INIT "-specs=/usr/lib/${processor}-linux-musl/musl-gcc.specs \
-idirafter /usr/include/${processor}-linux-gnu -idirafter /usr/include")

# The tests' libraries, from scripts/build-musl-sysroot.
cmake_path(SET sysroot NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-musl/sysroot)
set(ENV{PKG_CONFIG_LIBDIR} ${sysroot})
