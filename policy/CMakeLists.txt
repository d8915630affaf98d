glovebox_folder(
  SOURCES
    behaviour.cpp
    inspector.cpp
    policy.cpp
    privileges.cpp
    decision.cpp
    profiles.cpp
    reach.cpp
    reading/calls.cpp
    reading/commands.cpp
    reading/decoding.cpp
    reading/folding.cpp
    reading/names.cpp
    reading/program.cpp
    reading/reader.cpp
    reading/shell.cpp
    reading/syntax.cpp
    reading/value.cpp
    review/model_review.cpp
    review/post.cpp
    review/settings.cpp
    rules.cpp
  USES core egress
  PRIVATE grammars PkgConfig::re2 PkgConfig::zlib Threads::Threads tomlplusplus::tomlplusplus)
glovebox_embed(glovebox_policy policy_rules rules.toml)
glovebox_embed(glovebox_policy stock_profiles profiles.toml)
target_link_libraries(glovebox_policy PRIVATE PkgConfig::httplib nlohmann_json::nlohmann_json OpenSSL::SSL)
