glovebox_tests(SOURCES core_test.cpp)
