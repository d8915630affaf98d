# `cmake --install` and the .deb. Rules, migrations and runtimes are built into the program; the copies are to read.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/glovebox)

install(TARGETS glovebox)
install(FILES README.md SECURITY.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples migrations deploy clients DESTINATION ${data}
        PATTERN __pycache__ EXCLUDE PATTERN debian EXCLUDE)
install(DIRECTORY scrubber/rules/ DESTINATION ${data}/scrubber-rules FILES_MATCHING PATTERN *.toml)
install(FILES policy/rules.toml policy/profiles.toml executor/runtimes.toml executor/oci/backends.toml
        DESTINATION ${data})
install(FILES deploy/glovebox.service deploy/glovebox-gateway.service DESTINATION lib/systemd/system)
install(FILES deploy/sysusers.conf DESTINATION lib/sysusers.d RENAME glovebox.conf)

# What jobs and the local stack run on. A worker with its own services can do without some.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/packages.txt)
file(READ scripts/packages.txt groups)
string(REGEX REPLACE ".*\\[run\\]\n([^[]*)\n\n\\[.*" "\\1" run_packages "${groups}")
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS "${run_packages}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Glovebox maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Sandboxed, scrubbed and audited execution of code that AI agents write")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Requests arrive on Kafka, and each runs in a single-use Linux sandbox.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS python3)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
