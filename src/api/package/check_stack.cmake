# Finds MPI and HDF5. Refuses an HDF5 that is serial, or was built for another MPI than the one that was found.

if(SKBUILD)
  set(again "Then run pip again.")
else()
  set(again "Then delete ${CMAKE_BINARY_DIR}/CMakeCache.txt and configure again.")
endif()
string(CONCAT remedy "Install libopenmpi-dev, openmpi-bin and libhdf5-openmpi-dev (Debian), or openmpi and "
       "'hdf5=*=mpi_openmpi_*' (conda-forge); or load your cluster's MPI module with the parallel HDF5 that belongs "
       "to it; or set CMAKE_PREFIX_PATH to a folder that holds both. ${again}")

# relmr_require(VARIABLES DEBIAN CONDA) notes a library for which one of the variables is false, by its packages.
macro(relmr_require variables debian conda)
  foreach(variable ${variables})
    if(NOT ${variable})
      string(APPEND missing_on_debian " ${debian}")
      string(APPEND missing_on_conda " ${conda}")
      break()
    endif()
  endforeach()
endmacro()

function(relmr_check_required)
  if(missing_on_debian)
    message(FATAL_ERROR "relmr needs more libraries. Install${missing_on_debian} (Debian), or${missing_on_conda} "
                        "(conda-forge); or load their modules. ${again}")
  endif()
endfunction()

find_package(MPI COMPONENTS C)
if(NOT MPI_FOUND)
  message(FATAL_ERROR "relmr needs MPI, and none was found. ${remedy}")
endif()

# A conda environment with h5py mostly has a serial HDF5, which would hide the parallel one of the system or a module.
if(SKBUILD)
  find_program(nearest_wrapper NAMES h5pcc h5cc NAMES_PER_DIR)
  get_filename_component(header ${nearest_wrapper}/../../include/H5pubconf.h ABSOLUTE)
  if(EXISTS ${header})
    file(STRINGS ${header} is_parallel REGEX "^#define H5_HAVE_PARALLEL 1")
    if(NOT is_parallel)
      find_program(HDF5_C_COMPILER_EXECUTABLE h5pcc HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES bin)
      set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ${HDF5_C_COMPILER_EXECUTABLE})
    endif()
  endif()
endif()
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 COMPONENTS C)
if(NOT HDF5_FOUND)
  message(FATAL_ERROR "relmr needs a parallel HDF5, 1.10.7 or later, and none was found. ${remedy}")
endif()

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
