# CRuby's GC module, which holds its own copy of the core's objects. It needs no Ruby to build.
add_library(tine_ruby MODULE $<TARGET_OBJECTS:tine_core>
  allocation.c
  buffer_usage.c
  buffers.c
  collection.c
  collector_calls.c
  dumps.c
  finalizers.c
  fork.c
  heap_limit.c
  heap_walk.c
  object_ids.c
  profiler.c
  shutdown.c
  slot_sizes.c
  startup.c
  statistics.c
  sweeping.c
  timer.c
  tracing.c
)
tine_library_settings(tine_ruby)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tine_ruby PRIVATE ${shared_link_options} LINKER:--version-script=${exports})
set_target_properties(tine_ruby PROPERTIES OUTPUT_NAME rubygc.tine LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tine)
