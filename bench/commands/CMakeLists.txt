add_executable(command-fixture fixture.c)
target_link_libraries(command-fixture PRIVATE tine_shared pthread)
