glovebox_tests(SOURCES snapshot_test.cpp store_test.cpp)
