glovebox_tests(SOURCES inspector_test.cpp policy_test.cpp)
