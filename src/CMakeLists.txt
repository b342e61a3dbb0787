# The collector: libtine, and the libgc.so.1 drop-in, which holds its own copy of the same objects.
set(core_sources
  support/arena.c
  support/assertions.c
  support/mapping.c
  support/options.c
  support/range_set.c
  support/report.c
  support/settings.c
  support/table.c
  support/vector.c
  support/atomic_file.c
  platform/files.c
  platform/fork_probe.c
  platform/interruption.c
  platform/libc.c
  platform/limits.c
  platform/lock.c
  platform/memory.c
  platform/modules.c
  platform/output.c
  platform/page_tracking.c
  platform/pinned_memory.c
  platform/process_status.c
  platform/sandbox.c
  platform/signals.c
  platform/threads.c
  platform/tools.c
  policy/footprint.c
  policy/fragmentation.c
  policy/generations.c
  policy/heap_size.c
  policy/pacer.c
  policy/parallelism.c
  policy/policy.c
  policy/tenuring.c
  heap/allocator.c
  heap/blocks.c
  heap/card_table.c
  heap/copied_pages.c
  heap/dirty_pages.c
  heap/heap.c
  heap/mixed_spans.c
  heap/object.c
  heap/sharing.c
  heap/span.c
  heap/sparse_buffers.c
  heap/sweep.c
  heap/type.c
  heap/young_map.c
  mutator/embedder_hooks.c
  mutator/heap_lock.c
  mutator/thread.c
  mutator/thread_results.c
  mutator/world.c
  trace/background_marker.c
  trace/coroutines.c
  trace/marker.c
  trace/marker_cards.c
  trace/marker_types.c
  trace/marking.c
  trace/parallel_loop.c
  trace/pins.c
  trace/precleaning.c
  trace/remembered_set.c
  trace/root_queue.c
  trace/roots.c
  trace/stacks.c
  trace/trace.c
  trace/worker_pool.c
  weak/disclaim.c
  weak/ephemerons.c
  weak/finalizer_calls.c
  weak/finalizer_cycles.c
  weak/finalizers.c
  weak/identity_hash.c
  weak/liveness.c
  weak/references.c
  weak/side_table.c
  weak/soft_references.c
  weak/string_table.c
  weak/weak_links.c
  weak/weak_maps.c
  weak/weak_references.c
  collector/compaction.c
  collector/concurrent.c
  collector/decommit.c
  collector/evacuation.c
  collector/major.c
  collector/minor.c
  collector/pause.c
  collector/relocation.c
  diagnostics/dump.c
  diagnostics/dump_classes.c
  diagnostics/dump_process.c
  diagnostics/dump_marking.c
  diagnostics/dump_stream.c
  diagnostics/events.c
  diagnostics/log.c
  diagnostics/recorder.c
  diagnostics/sampling.c
  diagnostics/summary.c
  diagnostics/text_output.c
  diagnostics/verifier.c
  diagnostics/verifier_tables.c
  runtime/allocate.c
  runtime/cooperative.c
  runtime/dump_file.c
  runtime/dump_request.c
  runtime/fork.c
  runtime/free.c
  runtime/heap_access.c
  runtime/observers.c
  runtime/requests.c
  runtime/runtime.c
  runtime/statistics.c
  runtime/thread_access.c
  runtime/thread_launch.c
  runtime/type_access.c
  runtime/scheduler/compaction_trigger.c
  runtime/scheduler/maintenance.c
  runtime/scheduler/scheduler.c
  runtime/scheduler/snapshot.c
  api/control.c
  api/dumps.c
  api/finalizers.c
  api/handles.c
  api/inspection.c
  api/library_types.c
  api/objects.c
  api/references.c
  api/roots.c
  api/threads.c
  api/types.c
)

# The slow paths of allocation and freeing cross several files. Only GCC can finish that work in the
# partial link that makes the archive.
set(optimise_across_files OFF)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT TINE_SANITIZE)
  set(optimise_across_files ON)
endif()

function(tine_library_settings target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
  target_compile_definitions(${target} PRIVATE TINE_NO_THREAD_WRAPPERS)
  target_compile_options(${target} PRIVATE -fno-plt -fno-math-errno -fno-semantic-interposition)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(${target} PRIVATE -mpopcnt)
  endif()
endfunction()

# Bound at load, so that no pause enters the loader, and never unloaded, since threads and signal
# handlers run its code. Its own calls stay inside it.
set(shared_link_options LINKER:-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions)

add_library(tine_core OBJECT ${core_sources})
tine_library_settings(tine_core)

add_library(tine_shared SHARED $<TARGET_OBJECTS:tine_core>)
add_library(tine::tine ALIAS tine_shared)
target_link_options(tine_shared PRIVATE ${shared_link_options})
set_target_properties(tine_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1
  INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})

add_library(tine_archive_support OBJECT platform/archive.c)
tine_library_settings(tine_archive_support)
# Link-time optimisation would merge its strong references into the weak ones.
set_target_properties(tine_archive_support PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

# add_archive(TARGET OBJECT_LIBRARY...): a static library of one object whose internal names are
# local, so none can clash with a program's.
function(add_archive target)
  set(libraries ${ARGN} tine_archive_support)
  list(TRANSFORM libraries REPLACE .+ $<TARGET_OBJECTS:\\0> OUTPUT_VARIABLE objects)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(finish_lto -flinker-output=nolto-rel)
  endif()
  if(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_TARGET)
    set(cross_target --target=${CMAKE_C_COMPILER_TARGET})
  endif()
  add_custom_command(OUTPUT ${target}.o
    COMMAND ${CMAKE_C_COMPILER} ${cross_target} -r -nostdlib ${finish_lto} ${objects} -o ${target}.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${target}.o
    DEPENDS ${libraries} ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target} STATIC ${target}.o)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C POSITION_INDEPENDENT_CODE ON)
endfunction()

add_archive(tine_static tine_core)
add_library(tine::tine_static ALIAS tine_static)

foreach(target tine_shared tine_static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME tine
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()

if(TINE_BUILD_LIBGC)
  add_subdirectory(libgc)
endif()
if(TINE_BUILD_RUBY AND NOT TINE_SANITIZE)
  add_subdirectory(ruby)
endif()
