glovebox_folder(
  SOURCES
    address.cpp
    asker.cpp
    attachments.cpp
    audit_options.cpp
    command_line.cpp
    commands/agent_keys.cpp
    commands/alerts.cpp
    commands/approvals.cpp
    commands/audit.cpp
    commands/audit_list.cpp
    commands/cancel.cpp
    commands/doctor.cpp
    commands/export.cpp
    commands/files.cpp
    commands/gateway.cpp
    commands/inspect.cpp
    commands/keys.cpp
    commands/lifecycle.cpp
    commands/local.cpp
    commands/mcp.cpp
    commands/proof.cpp
    commands/provision.cpp
    commands/run.cpp
    commands/scrub.cpp
    commands/serve.cpp
    commands/setup.cpp
    commands/submit.cpp
    courier.cpp
    credentials.cpp
    custody.cpp
    dates.cpp
    engine.cpp
    file_service.cpp
    filter_arguments.cpp
    job_input.cpp
    out_folder.cpp
    policy_file.cpp
    presenter.cpp
    progress.cpp
    secrets.cpp
    sections.cpp
    services.cpp
    settings.cpp
    signals.cpp
    terminal.cpp
    text_input.cpp
  USES pipeline gateway
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::re2 tomlplusplus::tomlplusplus)
# Nothing here is hot, and these are the slowest files to optimise.
target_compile_options(glovebox_cli PRIVATE -O1)
include(local/sources.cmake)

add_executable(glovebox main.cpp)
target_link_libraries(glovebox PRIVATE glovebox_cli)
set_target_properties(glovebox PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
