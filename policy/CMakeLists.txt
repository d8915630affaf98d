glovebox_folder(
  SOURCES
    behaviour.cpp
    comments.cpp
    inspector.cpp
    policy.cpp
    privileges.cpp
    decision.cpp
    profiles.cpp
    review/model_review.cpp
    review/post.cpp
    review/settings.cpp
    rules.cpp
  USES core
  PRIVATE PkgConfig::re2 tomlplusplus::tomlplusplus)
glovebox_embed(glovebox_policy policy_rules rules.toml)
glovebox_embed(glovebox_policy stock_profiles profiles.toml)
target_link_libraries(glovebox_policy PRIVATE PkgConfig::httplib nlohmann_json::nlohmann_json OpenSSL::SSL)
