find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBEVENT REQUIRED IMPORTED_TARGET libevent)

add_executable(prefork main.c catalogue.c worker.c)
target_link_libraries(prefork PRIVATE tine_shared PkgConfig::LIBEVENT)
set_target_properties(prefork PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
