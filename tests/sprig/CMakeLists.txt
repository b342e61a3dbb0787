if(NOT TARGET sprig)
  return()
endif()

# sprig with one write barrier removed, which is the bug that docs/embedding.md diagnoses.
set(source_directory ${PROJECT_SOURCE_DIR}/examples/sprig)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source_directory}/specialise.c)
file(READ ${source_directory}/specialise.c source)
string(REPLACE "TINE_WRITE(*cache, entry)" "*cache = entry" source "${source}")
file(CONFIGURE OUTPUT specialise_without_barrier.c CONTENT "${source}" @ONLY)
add_executable(sprig-without-barrier ${CMAKE_CURRENT_BINARY_DIR}/specialise_without_barrier.c
  $<FILTER:$<TARGET_OBJECTS:sprig>,EXCLUDE,specialise>)
target_include_directories(sprig-without-barrier PRIVATE ${source_directory})
target_link_libraries(sprig-without-barrier PRIVATE tine_shared m)
add_dependencies(sprig-without-barrier sprig)

foreach(part language runtime jit)
  add_test(NAME sprig-${part} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${part}.py)
  set_tests_properties(sprig-${part} PROPERTIES
    ENVIRONMENT "TINE_BUILD_DIR=${PROJECT_BINARY_DIR};SPRIG_DEFAULT_COMPILER=${CMAKE_C_COMPILER}")
endforeach()
