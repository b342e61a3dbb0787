# The cases that need no Ruby with modular GC. `make test-ruby` runs the rest.
if(NOT TINE_BUILD_RUBY OR NOT TINE_BUILD_COMMAND OR NOT TINE_BUILD_LIBGC OR TINE_SANITIZE)
  return()
endif()
add_test(NAME ruby.other_rubies COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_other_rubies.py)
set_tests_properties(ruby.other_rubies PROPERTIES ENVIRONMENT TINE_BUILD_DIR=${PROJECT_BINARY_DIR})
