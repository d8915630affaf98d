glovebox_folder(
  SOURCES
    budget.cpp
    custodian.cpp
    direct.cpp
    dispatcher.cpp
    hints.cpp
    intake.cpp
    leases.cpp
    media_type.cpp
    pipeline.cpp
    relay.cpp
    reporter.cpp
    retention.cpp
    sweeper.cpp
    uploads.cpp
    worker.cpp
  USES core store ingest policy executor scrubber auditor)
