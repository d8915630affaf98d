glovebox_tests(SOURCES store_test.cpp)
