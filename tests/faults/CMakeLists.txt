# Built beside relmr, where the end-to-end tests look for them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# relmr_wrapping(NAME SOURCES... WRAP CALLS...): a program in which the engine's CALLS go to __wrap_CALL.
function(relmr_wrapping name)
  cmake_parse_arguments(given "" "" WRAP ${ARGN})
  add_executable(${name} ${given_UNPARSED_ARGUMENTS} $<$<BOOL:${RELMR_SANITIZE}>:../keep_plugins.c>)
  target_link_libraries(${name} PRIVATE relmr_command)
  list(TRANSFORM given_WRAP PREPEND LINKER:--wrap=)
  target_link_options(${name} PRIVATE ${given_WRAP})
endfunction()

relmr_wrapping(fault_sweep sweep.c inject.c
               WRAP malloc calloc realloc libdeflate_alloc_decompressor libdeflate_alloc_compressor
                    mmap64 munmap preadv64 pwritev64 ftruncate64 fsync)
relmr_wrapping(relmr_on_mock ${PROJECT_SOURCE_DIR}/src/cli/main.c mock_file_system.c WRAP renameat2 link pwritev64 stat64)
