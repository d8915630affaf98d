glovebox_folder(
  SOURCES
    canonical.cpp
    claims.cpp
    consumer.cpp
    inbox.cpp
    kafka.cpp
    lag.cpp
    normalise.cpp
    parse.cpp
    producer.cpp
    reader.cpp
    scheduler.cpp
    structure.cpp
    topics.cpp
  USES core store
  PRIVATE PkgConfig::rdkafka nlohmann_json::nlohmann_json)
