glovebox_folder(
  SOURCES
    behaviour.cpp
    comments.cpp
    inspector.cpp
    policy.cpp
    privileges.cpp
    decision.cpp
    profiles.cpp
    rules.cpp
  USES core
  PRIVATE PkgConfig::re2 tomlplusplus::tomlplusplus)
glovebox_embed(glovebox_policy policy_rules rules.toml)
glovebox_embed(glovebox_policy stock_profiles profiles.toml)
