# Programs that use librelmr. Build them against an installed relmr:
#   cmake -S jobs/c -B build-jobs -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-jobs
cmake_minimum_required(VERSION 3.18)
project(relmr_jobs LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT TARGET relmr::relmr)
  find_package(relmr 0.1 REQUIRED)
endif()

foreach(job IN ITEMS word_count tagged_join tagged_difference simulation)
  add_executable(${job} ${job}.c)
  target_link_libraries(${job} PRIVATE relmr::relmr)
endforeach()
