glovebox_tests(
  SOURCES
    analysis_test.cpp
    behaviour_test.cpp
    containment_test.cpp
    harness.cpp
    lifetime_test.cpp
    limits_test.cpp
    main.cpp
    parity_test.cpp
    programs_test.cpp
    setup_test.cpp
    templates_test.cpp
    worker_process.cpp)

# Again, with no job forked from a template.
gtest_discover_tests(executor_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX Cold.
                     TEST_FILTER "Analysis.*:Behaviour.*:Containment.*:Figures.*:Files.*:Lifetime.*:Limits.*:Programs.*:Unprivileged.*"
                     PROPERTIES LABELS executor ENVIRONMENT GLOVEBOX_TEST_START=cold)
