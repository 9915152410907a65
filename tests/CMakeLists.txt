# Unit tests are unit/test_*.c, and end-to-end tests e2e/test_*.py. Files named test_slow_* get the label `slow`.

set(test_environment RELMR=${PROJECT_BINARY_DIR}/relmr MPIEXEC=${MPIEXEC_EXECUTABLE})
if(RELMR_SANITIZE)
  # MPI's libraries have no frame pointers, so only the slow unwinder finds the frames that the suppressions name.
  list(APPEND test_environment ASAN_OPTIONS=fast_unwind_on_malloc=0 UBSAN_OPTIONS=print_stacktrace=1
       LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)
endif()

function(relmr_describe_test test kind)
  set(labels ${kind})
  if(test MATCHES "test_slow_")
    list(APPEND labels slow)
  endif()
  set_tests_properties(${test} PROPERTIES LABELS "${labels}" ENVIRONMENT "${test_environment}"
                       TIMEOUT 1200 SKIP_RETURN_CODE 77)
endfunction()

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(FATAL_ERROR "The tests need cmocka (Debian: libcmocka-dev). Install it, or pass -DBUILD_TESTING=OFF.")
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE relmr_engine ${CMOCKA_LIBRARY})
  add_test(NAME unit.${name} COMMAND ${name})
  relmr_describe_test(unit.${name} unit)
endforeach()

# The first python3 on PATH is often a private one that does not see the system's h5py.
if(NOT RELMR_PYTHON)
  foreach(python IN ITEMS python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import h5py, sys; print(sys.executable, end='')"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE executable ERROR_QUIET)
    if(NOT failed)
      set(RELMR_PYTHON ${executable} CACHE FILEPATH "A Python with h5py, for the end-to-end tests" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT RELMR_PYTHON)
  message(FATAL_ERROR "The tests need a Python with h5py (Debian: python3-h5py). "
                      "Install it, name one with -DRELMR_PYTHON=PATH, or pass -DBUILD_TESTING=OFF.")
endif()

file(GLOB e2e_scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS e2e_scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e.${name} COMMAND ${RELMR_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/e2e/harness.py ${script})
  relmr_describe_test(e2e.${name} e2e)
endforeach()
