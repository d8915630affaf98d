glovebox_folder(
  SOURCES
    backends.cpp
    cgroup/job_cgroup.cpp
    check_host.cpp
    collect_outputs.cpp
    doors.cpp
    folder_reading.cpp
    gather_figures.cpp
    home_caches.cpp
    host.cpp
    host_memory.cpp
    job_plan.cpp
    launcher.cpp
    namespace_backend.cpp
    observe/caller.cpp
    observe/decoys.cpp
    observe/destination.cpp
    observe/dials.cpp
    observe/observer.cpp
    observe/tripwires.cpp
    oci/image.cpp
    oci/layer.cpp
    oci/oci_backend.cpp
    oci/settings.cpp
    oci/spec.cpp
    oci/tar_reader.cpp
    place_inputs.cpp
    read_tree.cpp
    runner.cpp
    runner_backend.cpp
    runtime.cpp
    sandbox.cpp
    stock.cpp
    supervisor.cpp
    syscall_filter.cpp
    verdict.cpp
    warm/choice.cpp
    warm/template.cpp
    warm/templates.cpp
  USES core
  PRIVATE glovebox_confinement nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::archive PkgConfig::seccomp
          tomlplusplus::tomlplusplus)
glovebox_embed(glovebox_executor stock_runtimes runtimes.toml)
glovebox_embed(glovebox_executor stock_backends oci/backends.toml)

# What runs on the far side of the launcher's exec.
add_library(glovebox_confinement STATIC
  cgroup/delegation.cpp
  cgroup/folder.cpp
  cgroup/hierarchy.cpp
  cgroup/systemd_scope.cpp
  child_process.cpp
  confine/confine.cpp
  confine/init.cpp
  confine/plan.cpp
  confine/protocol.cpp
  confine/root.cpp
  confine/server.cpp
  confine/system.cpp
  controls.cpp
  launcher_main.cpp
  oci/become_runtime.cpp
  warm/become_template.cpp)
target_include_directories(glovebox_confinement PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(glovebox_confinement PRIVATE glovebox_core)
glovebox_embed(glovebox_confinement python_support python/glovebox_exit.py python/glovebox_figures.py
               python/glovebox_preloads.py python/glovebox_template.py python/sitecustomize.py)

# What a template loads in order to fork jobs. It runs inside any runtime's root, beside whichever C++ library the
# preloads bring, so it links to the C library alone and exports one symbol.
pkg_check_modules(python REQUIRED IMPORTED_TARGET python3)
add_library(glovebox_native MODULE ../core/fd.cpp confine/confine.cpp confine/plan.cpp confine/protocol.cpp
                                   confine/server.cpp confine/system.cpp warm/native_module.cpp)
set_target_properties(glovebox_native PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(glovebox_native PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(glovebox_native PRIVATE -ffunction-sections -fdata-sections -fno-sanitize=all)
target_link_libraries(glovebox_native PRIVATE fmt::fmt-header-only tl::expected PkgConfig::python)
target_link_options(glovebox_native PRIVATE -s -static-libstdc++ -static-libgcc -fno-sanitize=all
                    LINKER:--gc-sections,--exclude-libs,ALL)
glovebox_embed(glovebox_confinement native_module ${CMAKE_CURRENT_BINARY_DIR}/glovebox_native.so)
add_dependencies(glovebox_confinement glovebox_native)

# What every program in a sandbox may have to load, so each is as small as a library can be.
function(preloaded_library name source)
  add_library(glovebox_${name} MODULE ${source})
  set_target_properties(glovebox_${name} PROPERTIES PREFIX "")
  target_compile_options(glovebox_${name} PRIVATE -fno-exceptions -fno-sanitize=all)
  target_link_options(glovebox_${name} PRIVATE -s -nostartfiles -fno-sanitize=all LINKER:-z,noseparate-code)
  glovebox_embed(glovebox_confinement ${name}_library ${CMAKE_CURRENT_BINARY_DIR}/glovebox_${name}.so)
  add_dependencies(glovebox_confinement glovebox_${name})
endfunction()
preloaded_library(retry observe/retry_calls.cpp)
preloaded_library(stat oci/stat_calls.cpp)

# A container's pid 1.
add_executable(glovebox_init ../core/fd.cpp ../core/splice.cpp confine/confine.cpp confine/plan.cpp confine/protocol.cpp
                             confine/system.cpp oci/bridge.cpp oci/container_init.cpp)
target_include_directories(glovebox_init PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(glovebox_init PRIVATE -ffunction-sections -fdata-sections -fno-sanitize=all)
target_link_libraries(glovebox_init PRIVATE fmt::fmt-header-only tl::expected)
target_link_options(glovebox_init PRIVATE -s -static -fno-sanitize=all LINKER:--gc-sections)
glovebox_embed(glovebox_executor container_init ${CMAKE_CURRENT_BINARY_DIR}/glovebox_init)
add_dependencies(glovebox_executor glovebox_init)

# Every sandbox starts with a fork of the launcher, which costs by the number of libraries that it has mapped.
add_executable(glovebox_launcher launcher_program.cpp)
target_include_directories(glovebox_launcher PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(glovebox_launcher PRIVATE glovebox_confinement glovebox_core)
target_link_options(glovebox_launcher PRIVATE -s)
glovebox_embed(glovebox_executor launcher_program ${CMAKE_CURRENT_BINARY_DIR}/glovebox_launcher)
add_dependencies(glovebox_executor glovebox_launcher)
