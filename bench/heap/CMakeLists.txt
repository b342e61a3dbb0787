add_executable(heap-shapes shapes.c)
target_link_libraries(heap-shapes PRIVATE tine_shared)
