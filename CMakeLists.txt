cmake_minimum_required(VERSION 3.18)
project(relmr VERSION 0.2.0 DESCRIPTION "Relational algebra on HDF5 files by MapReduce over MPI" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(RELMR_WERROR "Treat compiler warnings as errors" OFF)
option(RELMR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RELMR_FUZZ "Build the libFuzzer targets; needs clang" OFF)
include(CTest)
include(CMakeDependentOption)
cmake_dependent_option(RELMR_ASSERT "Keep the assertions, whatever the build type" OFF BUILD_TESTING OFF)

find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

include(src/api/package/check_stack.cmake)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
set(library_headers ${HDF5_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR}
                    ${YAML_INCLUDE_DIR} ${PCRE2_INCLUDE_DIR})

add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${RELMR_WERROR}>:-Werror>)
# A fused multiply-add rounds once, so a result would depend on the processor and on which loop took its row.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 H5_USE_110_API RELMR_VERSION="${PROJECT_VERSION}")
if(RELMR_ASSERT OR RELMR_SANITIZE OR RELMR_FUZZ)
  add_compile_options(-UNDEBUG)
endif()
if(RELMR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER engine_sources EXCLUDE REGEX "/src/cli/[^/]*$")

add_library(relmr_engine STATIC ${engine_sources})
set_target_properties(relmr_engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(relmr_engine PUBLIC include src)
target_include_directories(relmr_engine SYSTEM PUBLIC ${library_headers})
target_link_libraries(relmr_engine PUBLIC MPI::MPI_C ${HDF5_C_LIBRARIES} ${DEFLATE_LIBRARY} ${UTF8PROC_LIBRARY}
                      ${YAML_LIBRARY} ${PCRE2_LIBRARY} Threads::Threads m)

# A prefix may bring GNU libiconv, whose header then hides the C library's.
set(CMAKE_REQUIRED_INCLUDES ${library_headers})
include(CheckCSourceCompiles)
check_c_source_compiles("#include <iconv.h>\nint main(void) { return iconv_close(0); }" ICONV_LINKS_ALONE)
if(NOT ICONV_LINKS_ALONE)
  find_library(ICONV_LIBRARY iconv REQUIRED)
  target_link_libraries(relmr_engine PUBLIC ${ICONV_LIBRARY})
endif()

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

# The same objects as a shared library. Only the API is exported, so calls inside it need no indirection.
target_compile_options(relmr_engine PRIVATE -fno-semantic-interposition)
set(exports ${PROJECT_SOURCE_DIR}/src/api/package/exports.map)
add_library(relmr_library SHARED $<TARGET_OBJECTS:relmr_engine>)
add_library(relmr::relmr ALIAS relmr_library)
set_target_properties(relmr_library PROPERTIES OUTPUT_NAME relmr EXPORT_NAME relmr VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
target_include_directories(relmr_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(relmr_library PRIVATE relmr_engine INTERFACE $<BUILD_INTERFACE:MPI::MPI_C>)
target_link_options(relmr_library PRIVATE LINKER:--version-script=${exports})

# The command uses only the API, but carries its own copy, so that it can be copied to a node by itself.
add_executable(relmr ${cli_sources})
target_link_libraries(relmr PRIVATE relmr_engine)

include(src/api/package/install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
if(RELMR_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
