# The tine command. Everything but main.c is a static library, which tests and fuzzers link.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.68
  jansson>=2.13
  ncursesw
  sqlite3
  libdw
  libelf
  zlib
)

# The reference BLAS, linked statically: the shared libblas.so.3 may be OpenBLAS, which would start
# threads whenever tine does.
find_library(TINE_BLAS_LIBRARY libblas.a PATH_SUFFIXES blas REQUIRED DOC "A static BLAS with CBLAS")

set(cli_sources
  commands/dump.c commands/find.c commands/heap.c commands/map.c commands/metrics.c commands/ps.c
  commands/report.c commands/run.c commands/stat.c commands/trend.c commands/watch.c
  commands/where.c commands/workers.c
  commands/malloc.c commands/top.c
  commands/compare.c
  heap_dump/allocation_sites.c heap_dump/devtools_export.c heap_dump/difference.c
  heap_dump/dominators.c heap_dump/dump.c heap_dump/graph.c heap_dump/nearby_text.c
  heap_dump/objects.c heap_dump/retaining_path.c heap_dump/roots.c heap_dump/summary.c
  heap_dump/symbolizer.c
  output/columns.c output/html.c output/json.c output/output.c output/prometheus.c output/table.c
  output/sparkline.c
  process/listing.c process/monitor.c process/sampler.c process/tree_sample.c process/usage.c
  process/app_preloading.c process/malloc_report.c process/profile.c process/profile_reader.c
  process/services.c
  process/malloc/arena.c process/malloc/glibc_layout.c process/malloc/heap_pages.c
  process/malloc/heap_scan.c process/malloc/malloc_usage.c process/procfs/program_name.c
  process/elf/debug_file.c process/elf/elf_file.c process/elf/elf_summary.c process/elf/symbols.c
  process/flight_recorder/blocked_thread.c process/flight_recorder/collector_metrics.c
  process/flight_recorder/dump_request.c process/flight_recorder/recorder.c
  process/flight_recorder/ring_snapshot.c process/flight_recorder/statistics.c
  process/launch/flags.c process/launch/output_paths.c process/launch/preload.c
  process/launch/preload_check.c
  process/procfs/cgroup.c process/procfs/fields.c process/procfs/meminfo.c process/procfs/pages.c
  process/procfs/process.c process/procfs/procfs.c process/procfs/selection.c process/procfs/smaps.c
  process/procfs/target.c process/procfs/threads.c
  process/regions/address_space.c process/regions/apportion.c process/regions/claims.c
  process/regions/location.c process/regions/malloc_claims.c process/regions/memory_map.c
  process/regions/objects.c process/regions/region.c process/regions/search.c
  process/sharing/diagnosis.c process/sharing/inheritance.c process/sharing/page_diff.c
  process/sharing/private_pages.c process/sharing/process_tree.c process/sharing/sharing_report.c
  process/sharing/capacity.c process/sharing/python_freeze.c
  support/duration.c support/error.c support/files.c support/options.c support/output_file.c
  support/parallel.c support/record.c support/size.c support/text.c support/ticker.c
  timeseries/series.c
  timeseries/analysis/amplitude.c timeseries/analysis/bins.c timeseries/analysis/classification.c
  timeseries/analysis/fit.c timeseries/analysis/forecast.c timeseries/analysis/model_averaging.c
  timeseries/analysis/patterns.c timeseries/analysis/posterior.c timeseries/analysis/regression.c
  timeseries/analysis/runs.c timeseries/analysis/shapes.c timeseries/analysis/statistics.c
  timeseries/analysis/change_point.c timeseries/analysis/comparison.c
  timeseries/analysis/endpoints.c timeseries/analysis/findings.c timeseries/analysis/regime.c
  timeseries/analysis/spikes.c timeseries/analysis/trend_report.c
  timeseries/database/aggregates.c timeseries/database/database.c timeseries/database/reader.c
  timeseries/database/recording_series.c timeseries/database/region_growth.c
  timeseries/database/process_details.c timeseries/database/sample_rows.c
  timeseries/database/schema.c timeseries/database/validation.c timeseries/database/write_queue.c
  timeseries/database/writer.c
  timeseries/import/access_log.c
  timeseries/import/blocks.c timeseries/import/candidate.c timeseries/import/clock.c
  timeseries/import/date.c timeseries/import/grid.c timeseries/import/heading.c
  timeseries/import/import.c timeseries/import/key_values.c timeseries/import/layout.c
  timeseries/import/logs.c timeseries/import/options.c timeseries/import/prometheus.c
  timeseries/import/quantity.c timeseries/import/replicas.c timeseries/import/row_reader.c
  timeseries/import/table.c timeseries/import/text_stream.c timeseries/import/times.c
  timeseries/import/watch_output.c
  timeseries/input/service_facts.c timeseries/input/source.c timeseries/input/source_pair.c
  views/heap.c views/location.c views/map.c views/metrics.c views/perfetto.c views/process_usage.c
  views/ps.c views/stat.c views/trend.c views/trend_json.c views/trend_sentences.c views/watch.c
  views/malloc.c views/top.c views/top_details.c views/top_screen.c
  views/workers.c views/workers_json.c
  views/report/page.c views/report/recording_charts.c views/report/series_chart.c
  views/report/compare_page.c views/report/template.c
  views/compare.c views/trend_findings.c views/trend_tables.c
)
add_library(tine_cli STATIC ${cli_sources} ../support/options.c ../support/atomic_file.c)
target_include_directories(tine_cli PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tine_cli PUBLIC TINE_COMMAND_VERSION="${PROJECT_VERSION}")
# supc++ is the part of the C++ run-time library that demangles names; it is linked statically.
target_link_libraries(tine_cli PUBLIC PkgConfig::CLI_LIBRARIES ${TINE_BLAS_LIBRARY} csv m supc++)

file(RELATIVE_PATH drop_in_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tine)
set_source_files_properties(process/launch/preload.c PROPERTIES
  COMPILE_DEFINITIONS TINE_INSTALLED_DROP_IN_DIRECTORY="${drop_in_directory}")

# Reports embed the chart library.
find_file(TINE_CHART_LIBRARY chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  NO_CMAKE_FIND_ROOT_PATH DOC "Chart.js 3")
set_source_files_properties(output/html.c PROPERTIES
  COMPILE_DEFINITIONS TINE_CHART_LIBRARY="${TINE_CHART_LIBRARY}")

add_executable(tine_command main.c)
target_link_libraries(tine_command PRIVATE tine_cli)
set_target_properties(tine_command PROPERTIES
  OUTPUT_NAME tine
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
