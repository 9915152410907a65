# Built beside relmr, where the end-to-end tests look for them.

# Its own copies of these files, compiled without the optional libraries, take the place of the engine's.
set(users hdf5/stream/codecs.c fits/header.c netcdf/header.c)
list(TRANSFORM users PREPEND ${PROJECT_SOURCE_DIR}/src/formats/)
add_executable(relmr_without_libraries ${PROJECT_SOURCE_DIR}/src/cli/main.c ${users})
set_target_properties(relmr_without_libraries PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(relmr_without_libraries PRIVATE relmr_command)
if(RELMR_SANITIZE)
  target_sources(relmr_without_libraries PRIVATE ../keep_plugins.c)
endif()

# relmr_test_plugin(NAME FILTER): plugin.c as the filter with that number, alone in the folder test-plugins/NAME.
function(relmr_test_plugin name filter)
  add_library(plugin_${name} MODULE plugin.c)
  set_target_properties(plugin_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/${name})
  target_compile_definitions(plugin_${name} PRIVATE PLUGIN_FILTER=${filter})
  target_include_directories(plugin_${name} SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
  target_link_libraries(plugin_${name} PRIVATE MPI::MPI_C)
endfunction()
relmr_test_plugin(other 300) # HDF5 keeps 256 to 511 for tests
relmr_test_plugin(lzf 32000)
