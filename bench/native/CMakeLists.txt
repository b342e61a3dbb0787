# Each workload is built three times: on tine's typed API, on malloc and free, and on libgc.
find_package(Threads REQUIRED)
find_library(SYSTEM_LIBGC gc)

function(native_program name memory)
  set(target native-${name}-${memory})
  string(TOUPPER ${memory} macro)
  add_executable(${target} ${name}.c)
  target_compile_definitions(${target} PRIVATE ON_${macro})
  target_compile_options(${target} PRIVATE -O3)
  target_link_libraries(${target} PRIVATE Threads::Threads ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}-${memory})
endfunction()

foreach(name trees cache graph threads)
  native_program(${name} tine tine_shared)
  native_program(${name} malloc)
  if(SYSTEM_LIBGC)
    native_program(${name} libgc ${SYSTEM_LIBGC})
  endif()
endforeach()
native_program(latency tine tine_shared)

# `bench/run cores` builds these, since each optimises the whole collector again.
foreach(name trees cache graph threads)
  add_executable(${name}-contention EXCLUDE_FROM_ALL ${name}.c contention.c $<TARGET_OBJECTS:tine_core>)
  target_compile_definitions(${name}-contention PRIVATE ON_TINE)
  target_compile_options(${name}-contention PRIVATE -O3)
  target_include_directories(${name}-contention PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
endforeach()
