glovebox_tests(SOURCES rules_test.cpp)
