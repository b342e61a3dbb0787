add_executable(sprig
  builtins.c call.c class.c collections.c error.c heap.c jit.c jit_compiler.c jit_source.c lexer.c
  main.c methods.c nodes_call.c nodes_control.c nodes_data.c nodes_operator.c operators.c
  parse_definition.c parse_expression.c parse_nodes.c parse_statement.c scope.c specialise.c text.c
  value.c worker.c)
# The tables of built-in functions omit optional fields.
target_compile_options(sprig PRIVATE -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
target_link_libraries(sprig PRIVATE tine_shared m)
# Compiled code links to the executable's symbols. Some compiler caches ignore #embed dependencies.
set_target_properties(sprig PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  ENABLE_EXPORTS ON C_COMPILER_LAUNCHER "")

# The JIT's copy of the interpreter is embedded, so it needs no headers or sources at run time.
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/jit_prelude.i)
if(TINE_SANITIZE)
  set(sanitizer_flag -fsanitize=${TINE_SANITIZE})
endif()
add_custom_command(OUTPUT ${prelude}
  COMMAND ${CMAKE_C_COMPILER} -std=gnu23 -E -P -I${PROJECT_SOURCE_DIR}/include
    ${sanitizer_flag}
    -MD -MT ${prelude} -MF ${prelude}.d ${CMAKE_CURRENT_SOURCE_DIR}/jit_prelude.c -o ${prelude}
  DEPENDS jit_prelude.c DEPFILE ${prelude}.d VERBATIM)
set_source_files_properties(jit_source.c PROPERTIES OBJECT_DEPENDS ${prelude}
  COMPILE_OPTIONS --embed-dir=${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(jit_compiler.c PROPERTIES
  COMPILE_DEFINITIONS SPRIG_DEFAULT_COMPILER="${CMAKE_C_COMPILER}")
