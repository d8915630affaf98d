glovebox_folder(
  SOURCES
    alerting.cpp
    budget.cpp
    cancel.cpp
    candidate.cpp
    custodian.cpp
    direct.cpp
    dispatcher.cpp
    feeder.cpp
    hints.cpp
    intake.cpp
    leases.cpp
    media_type.cpp
    metrics.cpp
    monitor.cpp
    pipeline.cpp
    relay.cpp
    reloader.cpp
    reporter.cpp
    retention.cpp
    second_opinion.cpp
    sweeper.cpp
    uploads.cpp
    worker.cpp
  USES core store ingest policy executor scrubber auditor
  PRIVATE PkgConfig::httplib PkgConfig::prometheus)
