if(NOT TINE_BUILD_COMMAND OR NOT TINE_BUILD_LIBGC OR NOT TINE_INSTALL OR TINE_SANITIZE)
  return()
endif()
foreach(way Installed Package Fetched)
  string(TOLOWER install-${way} name)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py ${way})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT TINE_BUILD_DIR=${PROJECT_BINARY_DIR} RESOURCE_LOCK install)
endforeach()
