# Adds the local stack to glovebox_cli.
block()
  set(sources
    command.cpp
    host.cpp
    kafka.cpp
    kafka_jars.cpp
    log.cpp
    ports.cpp
    postgres.cpp
    postgres_host.cpp
    process.cpp
    service.cpp
    stack.cpp
    state.cpp
    worker.cpp)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  target_sources(glovebox_cli PRIVATE ${sources})

  set(data jars.sha256 log4j2.properties pom.xml server.properties)
  list(TRANSFORM data PREPEND ${CMAKE_CURRENT_LIST_DIR}/data/)
  glovebox_embed(glovebox_cli local_data ${data})

  target_link_libraries(glovebox_cli PRIVATE PkgConfig::pq PkgConfig::rdkafka)
endblock()
