# glovebox_folder(SOURCES ... [USES folder...] [PUBLIC library...] [PRIVATE library...])
#
# Makes the current folder the static library glovebox_<folder>. Its headers are offered through an include root that
# holds this folder alone, so including a header of a folder that is not in USES fails to compile.
function(glovebox_folder)
  cmake_parse_arguments(arg "" "" "SOURCES;USES;PUBLIC;PRIVATE" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

  list(TRANSFORM arg_USES PREPEND glovebox_)
  add_library(glovebox_${folder} STATIC ${arg_SOURCES})
  target_include_directories(glovebox_${folder} PUBLIC ${root})
  target_link_libraries(glovebox_${folder} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# glovebox_embed(<target> <function> <file>...)
#
# Builds files into the target, and defines `std::span<const EmbeddedFile> glovebox::embedded::<function>()`, which
# lists them in the order given. The code that uses the function declares it.
function(glovebox_embed target function)
  set(paths "")
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    list(APPEND paths ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DPATHS=${paths}" -DOUTPUT=${source} -P ${script}
    DEPENDS ${paths} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
