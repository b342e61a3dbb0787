# With the fuzz preset these are libFuzzer's targets. Otherwise each replays its corpus as a test.
if(NOT TARGET tine_command)
  return()
endif()

foreach(name proc kernel_files options series verdicts ring dump malloc_heap)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE tine_cli)
  if(TINE_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    add_test(NAME fuzz.${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endforeach()

# The library hides its readers, so this target has a copy of them.
set(readers support/mapping.c support/report.c support/vector.c
  platform/files.c platform/limits.c platform/memory.c platform/modules.c
  platform/output.c platform/process_status.c platform/sandbox.c platform/tools.c
  diagnostics/dump_process.c diagnostics/dump_stream.c)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/src/)
target_sources(fuzz_kernel_files PRIVATE ${readers})
target_link_options(fuzz_kernel_files PRIVATE LINKER:--wrap=file_each_line)
