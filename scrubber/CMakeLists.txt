# What the rule compiler needs, kept apart because the library holds that program's output.
add_library(scrubber_matching OBJECT
  decode/escapes.cpp
  decode/layer.cpp
  detect/armour.cpp
  detect/assignment.cpp
  detect/context.cpp
  detect/detectors.cpp
  detect/headers.cpp
  detect/pairs.cpp
  detect/private_key.cpp
  detect/randomness.cpp
  detect/values.cpp
  detect/vocabulary.cpp
  match/catalog.cpp
  match/keywords.cpp
  match/pattern.cpp
  rules/pack.cpp
  rules/parse.cpp)
glovebox_embed(scrubber_matching scrubber_words detect/words.txt)
set(libraries PkgConfig::hyperscan PkgConfig::re2 tomlplusplus::tomlplusplus)
target_include_directories(scrubber_matching PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(scrubber_matching PUBLIC glovebox_core PRIVATE ${libraries})

glovebox_folder(
  SOURCES
    archive/compression.cpp
    archive/container.cpp
    archive/library.cpp
    archive/members.cpp
    archive/office.cpp
    bare_numbers.cpp
    decode/radix.cpp
    decode/runs.cpp
    decode/wrapping.cpp
    detect/nearby.cpp
    engine.cpp
    files.cpp
    json_safety.cpp
    match/fragments.cpp
    match/known_values.cpp
    packs/cards.cpp
    packs/emails.cpp
    packs/ibans.cpp
    packs/packs.cpp
    passages.cpp
    rewriter.cpp
    rules/operator_rules.cpp
    rules/rule_book.cpp
    rules/stock.cpp
    rules/templates.cpp
    scanner.cpp
    scrubber.cpp
    tally.cpp
    $<TARGET_OBJECTS:scrubber_matching>
  USES core
  PRIVATE ${libraries} PkgConfig::archive PkgConfig::expat PkgConfig::zlib)

add_executable(compile_scrubber_rules rules/compile_main.cpp)
target_link_libraries(compile_scrubber_rules PRIVATE scrubber_matching)

# A new rule file needs no line here.
file(GLOB rule_files CONFIGURE_DEPENDS rules/*.toml)
set(compiled ${CMAKE_CURRENT_BINARY_DIR}/rules.bin ${CMAKE_CURRENT_BINARY_DIR}/keywords.bin)
add_custom_command(
  OUTPUT ${compiled}
  COMMAND compile_scrubber_rules ${compiled} ${rule_files}
  DEPENDS compile_scrubber_rules ${rule_files}
  VERBATIM)
glovebox_embed(glovebox_scrubber scrubber_rules ${compiled})
