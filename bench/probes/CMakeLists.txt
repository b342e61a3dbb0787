# The probes of tine.h. bench/run compiles those of libgc's interface itself.
foreach(name coroutine_stacks many_types pause_scaling)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tine_shared)
endforeach()
