glovebox_folder(
  SOURCES
    encoding.cpp
    fd.cpp
    files.cpp
    scrubbed.cpp
    text.cpp
    crypto.cpp
    clock.cpp
    csv.cpp
    identity.cpp
    keyring.cpp
    log.cpp
    signing.cpp
    splice.cpp
  PUBLIC fmt::fmt tl::expected Threads::Threads
  PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json spdlog::spdlog)
target_compile_definitions(glovebox_core PUBLIC GLOVEBOX_VERSION="${PROJECT_VERSION}")
