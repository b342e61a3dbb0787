if(NOT TARGET tine_command)
  return()
endif()

foreach(name parsers page_diff text)
  add_executable(test_inspect_${name} test_${name}.c)
  target_link_libraries(test_inspect_${name} PRIVATE tine_cli PkgConfig::CMOCKA)
  add_test(NAME inspect_${name} COMMAND test_inspect_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

foreach(name ps top map where find malloc workers servers errors missing_fields)
  add_test(NAME inspect_${name} COMMAND python3 -B -m unittest test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(inspect_${name} PROPERTIES ENVIRONMENT TINE_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
