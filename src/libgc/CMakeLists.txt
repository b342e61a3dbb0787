# The drop-in, as libgc.so.1 and libgc.a. Each holds its own copy of the core's objects.
add_library(tine_gc_objects OBJECT
  adapter.c
  allocation.c
  annotation.c
  checks.c
  collection.c
  debug.c
  disclaim.c
  dumps.c
  environment.c
  finalization.c
  gcj.c
  hooks.c
  kinds.c
  marks.c
  messages.c
  pauses.c
  pthreads.c
  roots.c
  statistics.c
  suspension.c
  threads.c
  toggle.c
  typed.c
  variables.c
)
tine_library_settings(tine_gc_objects)

add_library(tine_gc SHARED $<TARGET_OBJECTS:tine_core> $<TARGET_OBJECTS:tine_gc_objects>
  dlopen.c preloading.c ruby_selection.c)
tine_library_settings(tine_gc)
target_link_options(tine_gc PRIVATE ${shared_link_options})
set_target_properties(tine_gc PROPERTIES OUTPUT_NAME gc SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tine)

add_archive(tine_gc_static tine_core tine_gc_objects)
target_sources(tine_gc_static PRIVATE dlopen.c)
set_target_properties(tine_gc_static PROPERTIES OUTPUT_NAME gc
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tine)
