glovebox_folder(
  SOURCES
    api.cpp
    console/approvals.cpp
    console/chart.cpp
    console/downloads.cpp
    console/execution.cpp
    console/html.cpp
    console/overview.cpp
    console/parts.cpp
    console/routes.cpp
    console/search.cpp
    console/visit.cpp
    exchange.cpp
    gateway.cpp
    jobs.cpp
    mcp.cpp
    throttle.cpp
  USES core store ingest auditor
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::httplib)
# Its time goes to Kafka and the database, and JSON is slow to optimise.
target_compile_options(glovebox_gateway PRIVATE -O1)
glovebox_embed(glovebox_gateway gateway_assets console/style.css ../docs/openapi.json)
