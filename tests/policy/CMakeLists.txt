glovebox_tests(SOURCES actions_test.cpp inspector_test.cpp policy_test.cpp)
