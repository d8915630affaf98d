glovebox_tests(
  SOURCES context_test.cpp decoding_test.cpp files_test.cpp known_values_test.cpp operator_rules_test.cpp packs_test.cpp
          properties_test.cpp providers_test.cpp rules_test.cpp samples.cpp scrubber_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json ${RAPIDCHECK})
