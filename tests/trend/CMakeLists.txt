if(NOT TARGET tine_command OR NOT TARGET tine_gc)
  return()
endif()
add_executable(trend_grow ${PROJECT_SOURCE_DIR}/bench/probes/grow.c)
target_link_libraries(trend_grow PRIVATE pthread)
set_target_properties(trend_grow PROPERTIES OUTPUT_NAME grow)
add_executable(grow_collected grow_collected.c)
target_link_libraries(grow_collected PRIVATE gc)
target_include_directories(grow_collected PRIVATE ${PROJECT_SOURCE_DIR}/bench/probes)
add_library(stepped_clock MODULE stepped_clock.c)
never_sanitize(trend_grow grow_collected stepped_clock)

add_executable(test_trend_statistics test_statistics.c)
target_link_libraries(test_trend_statistics PRIVATE tine_cli PkgConfig::CMOCKA)
add_test(NAME trend.statistics COMMAND test_trend_statistics)

set(servers ${PROJECT_SOURCE_DIR}/build/servers/usr/bin) # `make test` unpacks Prometheus there.
foreach(name import metrics recording report servers verdicts watch)
  add_test(NAME trend.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(trend.${name} PROPERTIES
    ENVIRONMENT "TINE_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;PATH=${servers}:$ENV{PATH}")
endforeach()
