glovebox_tests(SOURCES core_test.cpp identity_test.cpp)
