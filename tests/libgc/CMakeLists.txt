if(NOT TARGET tine_gc)
  return()
endif()
pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing)
find_library(BOEHM_LIBGC gc)

add_library(libgc_test_support STATIC
  support/background_threads.c support/shadow.c support/tracking.c support/tracker.c support/model_graph.c)
add_dependencies(libgc_test_support test_plugin)
# With the malloc attribute, the compiler drops stores that only the collector would read.
target_compile_definitions(libgc_test_support PUBLIC GC_THREADS GC_NO_THREAD_REDIRECTS
  GC_ATTR_MALLOC= PLUGIN_PATH="$<TARGET_FILE:test_plugin>")
target_compile_options(libgc_test_support PUBLIC -Wno-deprecated-declarations)
target_include_directories(libgc_test_support PRIVATE ../support ${PROJECT_SOURCE_DIR}/include)
# RUNPATH, since RPATH would override the LD_LIBRARY_PATH that selects Boehm's libgc.
target_link_options(libgc_test_support PUBLIC LINKER:--enable-new-dtags)
target_link_libraries(libgc_test_support PUBLIC tine_gc PkgConfig::CMOCKA)

# The cases of the drop-in. ../support/case.h says how to run one by hand.
set(groups
  allocation
  allocation_contract
  control
  debug_allocation
  dumps
  environment
  finalizer_calls
  finalizers
  fork
  free_lists
  helper_threads
  interior_pointers
  leaks
  limits
  lost_objects
  lost_writes
  mark_bits
  mark_procedures
  memory
  model
  observing
  other_stacks
  pointer_checks
  references
  registration
  root_bounds
  roots
  sandboxes
  special_kinds
  startup
  stopping
  suspension
  threads
  tracking_limits
  weak_links
)
add_case_groups(libgc ${groups})
target_link_libraries(libgc_tests PRIVATE libgc_test_support PkgConfig::URING)

add_executable(libgc_lock_holder interposed/lock_holder.c)
target_link_libraries(libgc_lock_holder PRIVATE test_support libgc_test_support)
add_test(NAME libgc.lock_holder COMMAND libgc_lock_holder lock_holder)
set_tests_properties(libgc.lock_holder PROPERTIES SKIP_RETURN_CODE 77)

if(NOT TINE_SANITIZE AND has_glibc)
  add_executable(libgc_large_pages interposed/large_pages.c)
  target_link_libraries(libgc_large_pages PRIVATE test_support libgc_test_support)
  add_test(NAME libgc.large_pages COMMAND libgc_large_pages large_pages)
  set_tests_properties(libgc.large_pages PROPERTIES SKIP_RETURN_CODE 77)
endif()

# The groups in which an object could be lost run again, under the heap verifier, in each way that
# the collector can work.
set(losing_groups model lost_objects lost_writes mark_procedures free_lists other_stacks finalizers
  finalizer_calls mark_bits references special_kinds)
function(test_with_settings name)
  add_test(NAME libgc.with_${name} COMMAND libgc_tests ${losing_groups})
  set_tests_properties(libgc.with_${name} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT "TINE_VERIFY=1;${ARGN}")
endfunction()
set(young TINE_YOUNG_SIZE=256k)
test_with_settings(serial_marking ${young} TINE_MODE=serial)
test_with_settings(parallel_marking TINE_MODE=parallel TINE_THREADS=3)
test_with_settings(concurrent_marking ${young} TINE_MODE=concurrent TINE_THREADS=2)
test_with_settings(marking_in_slices ${young} TINE_MODE=concurrent TINE_THREADS=1)
test_with_settings(no_kernel_tracking ${young} TINE_KERNEL_TRACKING=0)
set(losing_groups model lost_objects lost_writes)
test_with_settings(stress TINE_STRESS=500)
test_with_settings(concurrent_stress TINE_STRESS=500 TINE_MODE=concurrent)

if(NOT BOEHM_LIBGC OR CMAKE_CROSSCOMPILING)
  return()
endif()

# The same cases on Boehm's libgc show that they ask for what it does.
get_filename_component(boehm_directory ${BOEHM_LIBGC} DIRECTORY)
add_test(NAME libgc.on_boehm COMMAND libgc_tests --peer ${groups})
set_tests_properties(libgc.on_boehm PROPERTIES
  SKIP_RETURN_CODE 77 ENVIRONMENT LD_LIBRARY_PATH=${boehm_directory})

add_executable(libgc_sequence differential/sequence.c)
target_include_directories(libgc_sequence PRIVATE ../support)
target_link_libraries(libgc_sequence PRIVATE libgc_test_support)

# add_python_test(NAME SCRIPT [CLASS...])
function(add_python_test name script)
  add_test(NAME libgc.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_property(TEST libgc.${name} PROPERTY SKIP_RETURN_CODE 77)
  set_property(TEST libgc.${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
    DROP_IN=$<TARGET_SONAME_FILE:tine_gc> BOEHM_LIBGC=${BOEHM_LIBGC}
    SEQUENCE=$<TARGET_FILE:libgc_sequence> SANITIZER_RUNTIME=${sanitizer_runtime}
    CONDA_GUILE_PREFIX=${CMAKE_CURRENT_BINARY_DIR}/conda)
endfunction()
add_python_test(differential differential/test_differential.py)
add_python_test(clients clients/test_clients.py Exports DebianPrograms)
add_python_test(conda_clients clients/test_clients.py CondaGuile)
