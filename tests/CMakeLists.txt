find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Some programs, such as gcc, crash if the drop-in loads AddressSanitizer's runtime after their own
# libraries. Their tests preload it.
if(TINE_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# For programs whose memory the tests measure: a sanitizer replaces malloc and adds its own.
function(never_sanitize)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
endfunction()

# What the collector's tests share: cases in processes of their own, and a library to load.
add_library(test_support OBJECT support/case.c support/process.c)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA)
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h has_glibc)
if(NOT has_glibc)
  target_sources(test_support PRIVATE support/musl.c)
  target_compile_options(test_support PUBLIC -include ${CMAKE_CURRENT_SOURCE_DIR}/support/musl.h)
endif()
add_library(test_plugin MODULE support/plugin.c)

# add_case_groups(AREA GROUP...): each GROUP.c in the calling directory is a group of cases, and one test.
function(add_case_groups area)
  list(TRANSFORM ARGN APPEND .c OUTPUT_VARIABLE sources)
  add_executable(${area}_tests ${sources})
  target_link_libraries(${area}_tests PRIVATE test_support)
  foreach(group IN LISTS ARGN)
    add_test(NAME ${area}.${group} COMMAND ${area}_tests ${group})
    set_tests_properties(${area}.${group} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_subdirectory(core)
add_subdirectory(formats)
add_subdirectory(fuzz)
add_subdirectory(inspect)
add_subdirectory(install)
add_subdirectory(libgc)
add_subdirectory(observe)
add_subdirectory(policy)
add_subdirectory(prefork)
add_subdirectory(programs)
add_subdirectory(ruby)
add_subdirectory(run)
add_subdirectory(sprig)
add_subdirectory(static)
add_subdirectory(torture)
add_subdirectory(trend)
