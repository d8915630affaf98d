glovebox_tests(SOURCES bundle_test.cpp checkpoint_test.cpp merkle_test.cpp)
