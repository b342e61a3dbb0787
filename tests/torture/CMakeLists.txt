# stress.c says what the programs do, and torture.py how they are run.
if(CMAKE_CROSSCOMPILING OR NOT TARGET tine_gc)
  return()
endif()

add_library(hazards MODULE hazards.c faults.c)
add_executable(stress_typed stress.c graph.c front_end_typed.c)
add_executable(stress_libgc stress.c graph.c front_end_libgc.c)
target_link_libraries(stress_typed PRIVATE tine_shared)
target_link_libraries(stress_libgc PRIVATE tine_gc)
target_compile_definitions(stress_libgc PRIVATE GC_THREADS GC_NO_THREAD_REDIRECTS GC_ATTR_MALLOC=)
foreach(target hazards stress_typed stress_libgc)
  target_include_directories(${target} PRIVATE ../support)
  target_compile_definitions(${target} PRIVATE PLUGIN_PATH="$<TARGET_FILE:test_plugin>")
  add_dependencies(${target} test_plugin)
endforeach()

if(NOT TINE_SANITIZE)
  add_test(NAME torture COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/torture.py
    ${PROJECT_BINARY_DIR} --first=0 --trials=78 --size=0.2 --jobs=1)
  return()
endif()

# A sanitizer must be the first library to be loaded, so the stress tests run without the hazards.
function(add_stress_test name settings)
  foreach(front_end typed libgc)
    add_test(NAME stress.${front_end}_${name} COMMAND stress_${front_end} 1 3 16 600 ${ARGN})
    set_tests_properties(stress.${front_end}_${name} PROPERTIES ENVIRONMENT "${settings}")
  endforeach()
endfunction()
add_stress_test(parallel "TINE_MODE=parallel;TINE_THREADS=3;TINE_YOUNG_SIZE=1m" threads plugins)
add_stress_test(concurrent "TINE_MODE=concurrent;TINE_THREADS=2;TINE_STRESS=6000" threads)
# TINE_STRESS keeps allocators from owning spans.
add_stress_test(concurrent_unstressed "TINE_MODE=concurrent;TINE_THREADS=2;TINE_YOUNG_SIZE=512k")
