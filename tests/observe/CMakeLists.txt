if(NOT TARGET tine_command)
  return()
endif()

foreach(name api model)
  add_executable(test_observe_${name} test_${name}.c)
  target_link_libraries(test_observe_${name} PRIVATE tine_cli tine_shared PkgConfig::CMOCKA)
  add_test(NAME observe_${name} COMMAND test_observe_${name})
endforeach()

if(NOT TARGET tine_gc OR TINE_SANITIZE)
  return()
endif()

add_executable(observe_leak fixtures/leak.c)
target_link_libraries(observe_leak PRIVATE gc)

# The helpers are those of the inspector's tests.
foreach(name log stat dump heap devtools)
  add_test(NAME observe_${name} COMMAND python3 -B -m unittest test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(observe_${name} PROPERTIES ENVIRONMENT
    "TINE_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/inspect")
endforeach()
