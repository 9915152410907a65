cmake_minimum_required(VERSION 3.18)
project(relmr VERSION 0.1.0 DESCRIPTION "Relational algebra on HDF5 files by MapReduce over MPI" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(RELMR_WERROR "Treat compiler warnings as errors" OFF)
option(RELMR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RELMR_FUZZ "Build the libFuzzer targets for SQL and text; needs clang" OFF)
include(CTest)

find_package(MPI REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)

# HDF5_IS_PARALLEL is empty for some parallel builds, so ask the header.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h RELMR_HDF5_IS_PARALLEL)
if(NOT RELMR_HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is a serial build, and relmr needs one built for MPI. "
                      "Install libhdf5-openmpi-dev (Debian), load your cluster's parallel HDF5 module, or pass "
                      "-DCMAKE_PREFIX_PATH=DIR for a folder that holds both MPI and parallel HDF5. "
                      "Then delete ${CMAKE_BINARY_DIR}/CMakeCache.txt and configure again.")
endif()

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${RELMR_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 H5_USE_110_API RELMR_VERSION="${PROJECT_VERSION}")
if(RELMR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER engine_sources EXCLUDE REGEX "/src/cli/[^/]*$")

add_library(relmr_engine STATIC ${engine_sources})
target_include_directories(relmr_engine PUBLIC include src)
target_include_directories(relmr_engine SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR})
target_link_libraries(relmr_engine PUBLIC MPI::MPI_C ${HDF5_C_LIBRARIES} ${DEFLATE_LIBRARY} m)

# relmr_filter(NAME HEADER LIBRARY FUNCTION): a compressor that relmr reads if its library is there and has FUNCTION.
include(CheckLibraryExists)
function(relmr_filter name header library function)
  option(RELMR_${name} "Read chunks compressed with lib${library}, if it is found" ON)
  if(NOT RELMR_${name})
    return()
  endif()
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${library})
  find_library(${name}_LIBRARY ${library})
  unset(${name}_LINKS CACHE) # a better library may have been installed since
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    set(CMAKE_REQUIRED_QUIET ON)
    check_library_exists(${${name}_LIBRARY} ${function} "" ${name}_LINKS)
  endif()
  if(${name}_LINKS)
    message(STATUS "Filter ${name}: ${${name}_LIBRARY}")
    target_compile_definitions(relmr_engine PRIVATE RELMR_HAVE_${name})
    target_include_directories(relmr_engine SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
    target_link_libraries(relmr_engine PUBLIC ${${name}_LIBRARY})
  else()
    # quickstart reads this line.
    message(STATUS "Filter ${name}: left out, for want of ${header} and a lib${library} that has ${function}")
  endif()
endfunction()
relmr_filter(LZF lzf.h lzf lzf_decompress)
relmr_filter(BLOSC blosc.h blosc blosc_cbuffer_validate)
relmr_filter(ZSTD zstd_errors.h zstd ZSTD_getErrorCode)

add_executable(relmr ${cli_sources})
target_link_libraries(relmr PRIVATE relmr_engine)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
if(RELMR_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
