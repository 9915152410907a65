# What `cmake --install` and CPack install. No installed file names the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_CURRENT_LIST_DIR})
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/relmr)

# Libraries from modules or conda are then found without LD_LIBRARY_PATH.
set_target_properties(relmr relmr_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS relmr)
install(TARGETS relmr_library EXPORT relmr INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/relmr TYPE INCLUDE)
install(EXPORT relmr NAMESPACE relmr:: FILE relmrTargets.cmake DESTINATION ${cmake_folder})

configure_file(${package}/relmrConfig.cmake.in relmrConfig.cmake @ONLY)
write_basic_package_version_file(relmrConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/relmrConfig.cmake ${PROJECT_BINARY_DIR}/relmrConfigVersion.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_flags)
list(JOIN mpi_flags " " mpi_flags)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
configure_file(${package}/relmr.pc.in relmr.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/relmr.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(scripts ${CMAKE_INSTALL_DATADIR}/relmr)
install(DIRECTORY slurm DESTINATION ${scripts} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES jobs/scaling_strong.sql jobs/scaling_weak.sql DESTINATION ${scripts}/jobs)
file(RELATIVE_PATH scripts_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/relmr)
file(CREATE_LINK ${scripts_from_command}/slurm/relmr-scale ${PROJECT_BINARY_DIR}/CMakeFiles/relmr-scale SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/CMakeFiles/relmr-scale TYPE BIN)

install(FILES docs/relmr.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES src/cli/completion.bash RENAME relmr DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN relmr.1 EXCLUDE PATTERN .clang-format EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The relmr maintainers" CACHE STRING "The maintainer of the Debian package")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3) # for relmr-scale
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has the package run ldconfig
# The loader shows neither the launcher, nor the mpi.h that relmr's headers include.
if(MPI_C_LIBRARIES MATCHES mpich)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "mpich, libmpich-dev")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, libopenmpi-dev")
endif()
include(CPack)
