glovebox_folder(
  SOURCES
    canonical.cpp
    consumer.cpp
    inbox.cpp
    kafka.cpp
    normalise.cpp
    parse.cpp
    producer.cpp
    reader.cpp
    structure.cpp
    topics.cpp
  USES core store
  PRIVATE PkgConfig::rdkafka nlohmann_json::nlohmann_json)
