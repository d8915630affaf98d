glovebox_folder(
  SOURCES
    acts.cpp
    auditor.cpp
    drafts.cpp
    duties.cpp
    filter.cpp
    filter_sql.cpp
    journal.cpp
    json_view.cpp
    messages.cpp
    outbox.cpp
    projection.cpp
    proof/checkpoint.cpp
    proof/examiner.cpp
    proof/merkle.cpp
    proof/restores.cpp
    proof/signer.cpp
    proof/stored_tree.cpp
    queries.cpp
    reading.cpp
    record.cpp
    record_view.cpp
    ring.cpp
    verify.cpp
  USES core store
  PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
