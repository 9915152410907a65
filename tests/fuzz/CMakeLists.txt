if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "RELMR_FUZZ needs clang; configure a new build folder with -DCMAKE_C_COMPILER=clang.")
endif()

# The parser is compiled again here, since libFuzzer needs coverage counters in it.
set(source ${PROJECT_SOURCE_DIR}/src)
file(GLOB parser_sources CONFIGURE_DEPENDS ${source}/base/*.c ${source}/types/*.c ${source}/front/parse/*.c)
add_executable(fuzz_sql fuzz_sql.c ${parser_sources})
target_include_directories(fuzz_sql PRIVATE ${source})
target_include_directories(fuzz_sql SYSTEM PRIVATE ${library_headers})
target_link_libraries(fuzz_sql PRIVATE ${UTF8PROC_LIBRARY} m)

# The text reader's own copy takes the place of the engine's.
file(GLOB_RECURSE text_sources CONFIGURE_DEPENDS ${source}/formats/text/*.c)
add_executable(fuzz_text fuzz_text.c ${text_sources} ${source}/base/utf8.c ${source}/types/number_read.c)
target_link_libraries(fuzz_text PRIVATE relmr_engine)

file(GLOB time_sources CONFIGURE_DEPENDS ${source}/types/time_*.c)
add_executable(fuzz_time fuzz_time.c ${time_sources} ${source}/types/number_text.c)
target_link_libraries(fuzz_time PRIVATE relmr_engine)

file(GLOB pickle_sources CONFIGURE_DEPENDS ${source}/base/*.c ${source}/formats/hdf5/pickle/*.c)
add_executable(fuzz_pickle fuzz_pickle.c ${pickle_sources})
target_include_directories(fuzz_pickle PRIVATE ${source})
target_include_directories(fuzz_pickle SYSTEM PRIVATE ${library_headers})
target_link_libraries(fuzz_pickle PRIVATE ${UTF8PROC_LIBRARY} m)

foreach(target IN ITEMS fuzz_sql fuzz_text fuzz_time fuzz_pickle)
  target_compile_options(${target} PRIVATE -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer,address,undefined)
endforeach()
