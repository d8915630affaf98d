glovebox_tests(SOURCES parse_test.cpp scheduler_test.cpp)
