if(NOT TINE_BUILD_COMMAND OR NOT TINE_BUILD_LIBGC OR TINE_SANITIZE MATCHES thread)
  return()
endif()
# The directories of bench/workloads. crystal-compiler builds and runs extra-crystal.
set(workloads
  asy c-cache c-persistent-map c-threads c-trees crystal crystal-compiler ecl extra-buffers
  extra-ecl extra-guile extra-tables guile heldout-documents heldout-events heldout-expressions neko
  nix nix-overlays w3m)
if(TINE_BUILD_EXAMPLES)
  list(APPEND workloads probes)
endif()
foreach(name IN LISTS workloads)
  add_test(NAME programs-${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${name})
  set_property(TEST programs-${name} PROPERTY ENVIRONMENT TINE_BUILD_DIR=${PROJECT_BINARY_DIR}
    PYTHONPATH=${PROJECT_SOURCE_DIR}/bench SANITIZER_RUNTIME=${sanitizer_runtime})
endforeach()

if(sanitizer_runtime)
  # With that runtime, even on libgc, asy waits for ever at exit for glibc's locale lock.
  set_tests_properties(programs-asy PROPERTIES DISABLED ON)
endif()
