cmake_minimum_required(VERSION 3.25)
project(glovebox VERSION 0.1.0 LANGUAGES CXX)

option(GLOVEBOX_TESTS "Build the tests" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Grammars.cmake)
include(cmake/Targets.cmake)

foreach(folder core store scrubber egress policy executor ingest auditor pipeline gateway cli)
  add_subdirectory(${folder})
endforeach()
include(cmake/Package.cmake)

if(GLOVEBOX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
