# Unit tests are unit/test_*.c, and the others e2e/test_*.py and python/test_*.py.
# Files named test_slow_* get the label `slow`.

set(e2e_environment RELMR=${PROJECT_BINARY_DIR}/relmr MPIEXEC=${MPIEXEC_EXECUTABLE})
if(RELMR_SANITIZE)
  # MPI has no frame pointers, so whole stacks need the slow unwinder, which adds over a second to each start of MPI.
  # The end-to-end tests start it hundreds of times, and so judge a leak by malloc's direct caller alone.
  set(suppress LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR})
  # The leak check of GCC 12 guesses the bounds of a plugin's thread-local storage, and crashes when it guesses wrong.
  set(asan ASAN_OPTIONS=intercept_tls_get_addr=0)
  set(unit_environment ${asan} ${suppress}/leaks.supp)
  list(APPEND e2e_environment ${asan}:malloc_context_size=2:symbolize=0 ${suppress}/leaks-quick.supp)
  target_sources(relmr PRIVATE keep_plugins.c)
endif()

if(MPI_C_LIBRARIES MATCHES "libmpich" AND NOT RELMR_SANITIZE)
  add_library(yield_when_idle MODULE yield_when_idle.c)
  target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
  list(APPEND e2e_environment LD_PRELOAD=$<TARGET_FILE:yield_when_idle>)
endif()

function(relmr_describe_test test kind)
  set(labels ${kind})
  set(environment ${${kind}_environment})
  if(test MATCHES "test_slow_")
    list(APPEND labels slow)
  endif()
  if(NOT test MATCHES "test_slow_(hosts|scale|slurm)")
    list(APPEND environment RELMR_TEST_ONE_CPU=1) # see claim_cpu() in e2e/harness.py
  endif()
  set_tests_properties(${test} PROPERTIES LABELS "${labels}" ENVIRONMENT "${environment}"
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

add_executable(alltoallv network/alltoallv.c)
target_link_libraries(alltoallv PRIVATE MPI::MPI_C)

add_subdirectory(faults)
add_subdirectory(filters)
add_subdirectory(library)

# The first python3 on PATH is often a private one that does not see the system's h5py.
if(NOT RELMR_PYTHON)
  foreach(python IN ITEMS python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import astropy, h5py, netCDF4, sys; print(sys.executable, end='')"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE executable ERROR_QUIET)
    if(NOT failed)
      set(RELMR_PYTHON ${executable} CACHE FILEPATH "A Python with h5py, astropy and netCDF4, for the end-to-end tests" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT RELMR_PYTHON)
  message(FATAL_ERROR "The tests need a Python with h5py, astropy and netCDF4 "
                      "(Debian: python3-h5py, python3-astropy, python3-netcdf4). "
                      "Install them, name one with -DRELMR_PYTHON=PATH, or pass -DBUILD_TESTING=OFF.")
endif()

set(python_environment ${e2e_environment} PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/python)
set(kinds e2e)
if(RELMR_PYTHON_PACKAGE)
  list(PREPEND kinds python)
endif()
foreach(kind IN LISTS kinds)
  file(GLOB scripts CONFIGURE_DEPENDS ${kind}/test_*.py)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${kind}.${name} COMMAND ${RELMR_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/e2e/harness.py ${script})
    relmr_describe_test(${kind}.${name} ${kind})
  endforeach()
endforeach()
