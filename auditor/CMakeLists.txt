glovebox_folder(
  SOURCES
    auditor.cpp
    drafts.cpp
    journal.cpp
    messages.cpp
    outbox.cpp
    projection.cpp
    queries.cpp
    reading.cpp
    record.cpp
    ring.cpp
    verify.cpp
  USES core store
  PRIVATE nlohmann_json::nlohmann_json)
