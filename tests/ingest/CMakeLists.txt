glovebox_tests(SOURCES parse_test.cpp)
