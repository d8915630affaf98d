glovebox_folder(
  SOURCES
    cgroup/delegation.cpp
    cgroup/folder.cpp
    cgroup/hierarchy.cpp
    cgroup/job_cgroup.cpp
    cgroup/systemd_scope.cpp
    check_host.cpp
    child_process.cpp
    collect_outputs.cpp
    confine/confine.cpp
    confine/init.cpp
    confine/plan.cpp
    confine/protocol.cpp
    confine/root.cpp
    confine/server.cpp
    confine/system.cpp
    controls.cpp
    host.cpp
    launcher.cpp
    launcher_main.cpp
    namespace_backend.cpp
    place_inputs.cpp
    runner.cpp
    runtime.cpp
    sandbox.cpp
    supervisor.cpp
    syscall_filter.cpp
    verdict.cpp
  USES core
  PRIVATE PkgConfig::seccomp tomlplusplus::tomlplusplus)
glovebox_embed(glovebox_executor stock_runtimes runtimes.toml)
