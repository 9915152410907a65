# Programs on the shared library, which tests/e2e/test_library.py runs on several ranks.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/library)
add_subdirectory(${PROJECT_SOURCE_DIR}/jobs/c jobs)

foreach(name IN ITEMS check_tables check_arrow check_times check_mapreduce check_host)
  add_executable(${name} ${name}.c)
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE relmr::relmr ${CMOCKA_LIBRARY} ${HDF5_C_LIBRARIES} Threads::Threads m)
endforeach()
if(RELMR_SANITIZE)
  foreach(name IN ITEMS check_tables check_arrow check_times check_mapreduce check_host word_count tagged_join tagged_difference simulation)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/keep_plugins.c)
  endforeach()
endif()
