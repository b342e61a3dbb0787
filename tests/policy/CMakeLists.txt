# The policy needs only src/support, which this link proves.
set(sources policy/footprint.c policy/fragmentation.c policy/generations.c policy/heap_size.c
  policy/pacer.c policy/parallelism.c policy/policy.c policy/tenuring.c
  support/assertions.c support/options.c support/report.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(policy_tests simulator.c test_policy.c ${sources})
target_include_directories(policy_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(policy_tests PRIVATE PkgConfig::CMOCKA m)
add_test(NAME policy COMMAND policy_tests)
