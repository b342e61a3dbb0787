# The cases of tine.h. ../support/case.h says how to run one by hand.
set(groups
  compaction
  constructors
  containers
  finalizer_calls
  footprint
  generations
  inspection
  mixed_spans
  model
  objects
  optimised_code
  options
  pacing
  precleaning
  references
  roots
  threads
  weak_tables
  workers
)
add_case_groups(core ${groups})
target_sources(core_tests PRIVATE support/support.c support/model.c
  # The library hides these, so the cases that test them have a copy.
  ../../src/support/mapping.c ../../src/support/options.c ../../src/support/range_set.c
  ../../src/support/table.c ../../src/support/vector.c)
target_include_directories(core_tests PRIVATE ../../src)
target_compile_definitions(core_tests PRIVATE DOCS_PATH="${PROJECT_SOURCE_DIR}/docs")
target_link_libraries(core_tests PRIVATE tine_shared)

# Whole programs, built as their users would build them.
enable_language(CXX)
function(add_core_program name source)
  add_executable(core_${name} ${source})
  target_link_libraries(core_${name} PRIVATE tine_shared)
  add_test(NAME core.${name} COMMAND core_${name})
endfunction()

# The first C example on a page.
function(add_page_program name page)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} text)
  string(REGEX MATCH "```c\n([^`]*)```" text "${text}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "${CMAKE_MATCH_1}" @ONLY)
  add_core_program(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

add_page_program(readme README.md)
add_page_program(api_page docs/api.md)
set_tests_properties(core.api_page PROPERTIES PASS_REGULAR_EXPRESSION "^999999\n$")
if(has_glibc) # Debian has no C++ library for musl.
  add_core_program(from_cpp programs/from_cpp.cc)
  target_compile_options(core_from_cpp PRIVATE -std=c++11 -Wpedantic -Wshadow -Wconversion)
endif()
add_core_program(from_c11 programs/from_c11.c)
set_target_properties(core_from_c11 PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_compile_options(core_from_c11 PRIVATE -Wpedantic -Wshadow -Wconversion)

if(TINE_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_core_program(under_asan programs/under_tools.c)
target_compile_options(core_under_asan PRIVATE -fsanitize=address)
target_link_options(core_under_asan PRIVATE -fsanitize=address)
set_tests_properties(core.under_asan PROPERTIES
  ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=1)

find_program(VALGRIND valgrind REQUIRED)
add_core_program(without_tools programs/under_tools.c)
add_test(NAME core.under_valgrind COMMAND ${VALGRIND} -q --error-exitcode=1 --leak-check=full
  --errors-for-leak-kinds=definite $<TARGET_FILE:core_without_tools>)
add_test(NAME core.valgrind_still_reports
  COMMAND ${VALGRIND} -q $<TARGET_FILE:core_without_tools> use-uninitialised)
set_tests_properties(core.valgrind_still_reports PROPERTIES
  PASS_REGULAR_EXPRESSION "depends on uninitialised value")
