# Refuses an HDF5 that is serial, or was built for another MPI than the one that was found.

string(CONCAT remedy "Install libhdf5-openmpi-dev (Debian), load your cluster's MPI module with the parallel HDF5 that "
       "belongs to it, or pass -DCMAKE_PREFIX_PATH=DIR for a folder that holds both. "
       "Then delete ${CMAKE_BINARY_DIR}/CMakeCache.txt and configure again.")

# HDF5_IS_PARALLEL is empty for some parallel builds, so ask the header.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h RELMR_HDF5_IS_PARALLEL)
if(NOT RELMR_HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is a serial build, and relmr needs one built for MPI. ${remedy}")
endif()

# 1.10.7 and 1.12.1 brought H5Pset_file_locking.
if(HDF5_VERSION VERSION_EQUAL 1.12.0)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is 1.12.0, and relmr needs 1.10.7, 1.12.1 or later. ${remedy}")
endif()

# Two MPIs can link into one program, which then fails only when it runs. So ask the loader what it would load:
# `result` gets the MPI that was found, and any other that `binary` needs.
function(relmr_loaded_mpis binary result)
  execute_process(COMMAND ldd ${binary} OUTPUT_VARIABLE loaded ERROR_QUIET)
  set(mpi_library "libmpi(ch)?\\.so")
  string(REGEX MATCHALL "(/[^ \t\n]*)?${mpi_library}[.0-9]* (\\(|=> not found)" mpis "${loaded}")
  list(TRANSFORM mpis REPLACE " .*" "")
  list(APPEND mpis ${MPI_C_LIBRARIES})
  list(FILTER mpis INCLUDE REGEX ${mpi_library})
  set(distinct_mpis)
  foreach(library IN LISTS mpis)
    get_filename_component(library ${library} REALPATH BASE_DIR /)
    list(APPEND distinct_mpis ${library})
  endforeach()
  list(REMOVE_DUPLICATES distinct_mpis)
  set(${result} ${distinct_mpis} PARENT_SCOPE)
endfunction()

set(probe ${CMAKE_BINARY_DIR}/CMakeFiles/stack_probe)
file(WRITE ${probe}.c "#include <hdf5.h>\n"
           "int main(void) { return MPI_Init(0, 0) + H5Pset_fapl_mpio(0, MPI_COMM_WORLD, MPI_INFO_NULL); }\n")
try_compile(probe_links ${probe}_build ${probe}.c CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${HDF5_INCLUDE_DIRS}"
            LINK_LIBRARIES MPI::MPI_C ${HDF5_C_LIBRARIES} COPY_FILE ${probe} OUTPUT_VARIABLE probe_output)
if(NOT probe_links)
  message(FATAL_ERROR "${probe_output}\nThe HDF5 in ${HDF5_INCLUDE_DIRS} does not link with this MPI, and may be built "
                      "for another MPI. ${remedy}")
endif()
relmr_loaded_mpis(${probe} distinct_mpis)
list(LENGTH distinct_mpis count)
if(count GREATER 1)
  list(JOIN distinct_mpis " and " distinct_mpis)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} was built for another MPI: a program would mix "
                      "${distinct_mpis}. ${remedy}")
endif()
