# The same cases through both front ends. microbenchmarks-libgc runs on libgc itself and on the drop-in.
find_package(Threads REQUIRED)
find_library(SYSTEM_LIBGC gc)
set(sources main.c allocation.c collection.c patterns.c process.c references.c)

add_executable(microbenchmarks-tine ${sources} typed.c)
target_link_libraries(microbenchmarks-tine PRIVATE Threads::Threads tine_shared)

if(SYSTEM_LIBGC)
  add_executable(microbenchmarks-libgc ${sources} libgc_objects.c libgc_calls.c)
  target_compile_definitions(microbenchmarks-libgc PRIVATE ON_LIBGC)
  target_link_libraries(microbenchmarks-libgc PRIVATE Threads::Threads ${SYSTEM_LIBGC})
endif()
