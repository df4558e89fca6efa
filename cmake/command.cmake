# The command, and the files that are printed from its option tables.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM cli_sources ${PROJECT_SOURCE_DIR}/cli/main.c)
add_library(fitline_subcommands OBJECT ${cli_sources})
target_link_libraries(fitline_subcommands PUBLIC fitline_static)

add_executable(fitline_command cli/main.c)
set_target_properties(fitline_command PROPERTIES OUTPUT_NAME fitline)
target_link_libraries(fitline_command PRIVATE fitline_subcommands)

file(GLOB manual_sources CONFIGURE_DEPENDS cli/manual/*.c)
add_executable(print_manual ${manual_sources})
target_link_libraries(print_manual PRIVATE fitline_subcommands)

set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
foreach(kind man markdown bash zsh fish)
  add_custom_command(OUTPUT ${manual}/${kind} COMMAND print_manual ${kind} > ${manual}/${kind}
                     DEPENDS print_manual VERBATIM)
  list(APPEND manual_files ${manual}/${kind})
endforeach()
add_custom_target(fitline_manual ALL DEPENDS ${manual_files})
