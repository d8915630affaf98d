add_executable(executor_bench executor_bench.cpp)
target_link_libraries(executor_bench PRIVATE glovebox_executor)

add_executable(scrubber_keyword_pass scrubber_bench/keyword_pass.cpp)
target_link_libraries(scrubber_keyword_pass PRIVATE glovebox_scrubber PkgConfig::hyperscan)

add_executable(audit_bench audit_bench/appends.cpp audit_bench/main.cpp audit_bench/plain.cpp
                           audit_bench/questions.cpp audit_bench/workload.cpp)
target_link_libraries(audit_bench PRIVATE glovebox_cli PkgConfig::pq)
# bench/audit stops the private database with it.
add_dependencies(audit_bench glovebox)
