# Run by glovebox_embed: writes OUTPUT, a source file whose FUNCTION lists the contents of PATHS.
set(arrays "")
set(entries "")
set(index 0)
foreach(path ${PATHS})
  get_filename_component(name ${path} NAME)
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND arrays "alignas(64) constexpr char kFile${index}[] = \"${escaped}\";\n")
  string(APPEND entries "    {\"${name}\", {kFile${index}, ${size}}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(WRITE ${OUTPUT} "#include \"core/embedded.h\"
namespace glovebox::embedded {
namespace {
${arrays}constexpr EmbeddedFile kFiles[] = {
${entries}};
}
std::span<const EmbeddedFile> ${FUNCTION}() { return kFiles; }
}
")
