find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

# glovebox_tests(SOURCES ... [LIBRARIES ...]): one test program, <folder>_tests, for the folder of the same name.
function(glovebox_tests)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(${folder}_tests ${arg_SOURCES})
  # Optimising test code costs more time than it saves.
  target_compile_options(${folder}_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE glovebox_${folder} ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${folder}
                       ENVIRONMENT RC_PARAMS=seed=20260101)
endfunction()

# The commands and most of the auditor need real services, so e2e/ tests them through the built program.
foreach(folder core store scrubber egress policy executor ingest auditor pipeline)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(fuzz)
