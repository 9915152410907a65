# The Python package. pip builds it through pyproject.toml, and this build folder has it too, as python/relmr.

if(RELMR_PYTHON AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${RELMR_PYTHON})
endif()
find_package(Python 3.9 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.9 or later with its header Python.h. Install python3-dev "
                      "(Debian) or python3-devel (Fedora, Red Hat), or use a Python from conda or a module.")
endif()

set(source ${CMAKE_CURRENT_LIST_DIR})
set(folder ${PROJECT_BINARY_DIR}/python/relmr)

# Of the engine it takes only the few objects that it names, and those need no library.
add_library(relmr_python_batches MODULE ${source}/batches_module.c ${source}/batch_file.c ${source}/batch_writer.c)
target_include_directories(relmr_python_batches PRIVATE include src)
target_link_libraries(relmr_python_batches PRIVATE Python::Module Threads::Threads $<TARGET_FILE:relmr_engine>)
target_compile_options(relmr_python_batches PRIVATE -fvisibility=hidden)
target_link_options(relmr_python_batches PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)
add_dependencies(relmr_python_batches relmr_engine)
set_target_properties(relmr_python_batches PROPERTIES PREFIX "" OUTPUT_NAME _batches SUFFIX .abi3.so
                      LINK_DEPENDS $<TARGET_FILE:relmr_engine>)

add_library(relmr_python_engine MODULE ${source}/in_process.c ${source}/request.c ${source}/batch_writer.c)
target_link_libraries(relmr_python_engine PRIVATE relmr_command)
target_link_options(relmr_python_engine PRIVATE LINKER:--version-script=${exports},-Bsymbolic)
set_target_properties(relmr_python_engine PROPERTIES OUTPUT_NAME relmr-python)

add_executable(relmr_python_worker ${source}/worker.c ${source}/request.c ${source}/batch_file.c ${source}/batch_writer.c)
target_link_libraries(relmr_python_worker PRIVATE relmr_command)
set_target_properties(relmr_python_worker PROPERTIES OUTPUT_NAME relmr-worker)

set(parts relmr_python_batches relmr_python_engine relmr_python_worker)
set_target_properties(${parts} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})
add_custom_target(relmr_python DEPENDS relmr ${parts})

if(SKBUILD)
  # Libraries from modules or conda are then found without LD_LIBRARY_PATH.
  set_target_properties(relmr ${parts} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${parts} DESTINATION relmr)
  install(TARGETS relmr DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${source}/relmr ${source}/relmr/*.py)
  file(MAKE_DIRECTORY ${folder})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${source}/relmr/${module} ${folder}/${module} SYMBOLIC)
  endforeach()
endif()
