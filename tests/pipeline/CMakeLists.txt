glovebox_tests(SOURCES budget_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
