# What is installed: by pip, the command and the extension; otherwise, the command and the C library.
include(GNUInstallDirs)

function(install_command bin share)
  install(TARGETS fitline_command DESTINATION ${bin})
  install(FILES ${manual}/man DESTINATION ${share}/man/man1 RENAME fitline.1)
  install(FILES ${manual}/bash DESTINATION ${share}/bash-completion/completions RENAME fitline)
  install(FILES ${manual}/zsh DESTINATION ${share}/zsh/site-functions RENAME _fitline)
  install(FILES ${manual}/fish DESTINATION ${share}/fish/vendor_completions.d RENAME fitline.fish)
endfunction()

function(install_plotly script licence folder)
  install(FILES ${script} DESTINATION ${folder} ${ARGN})
  install(FILES ${licence} DESTINATION ${folder} RENAME plotly.min.js.LICENSE.txt ${ARGN})
endfunction()

if(SKBUILD)
  install(TARGETS fitline_python DESTINATION fitline)
  install_command(${SKBUILD_SCRIPTS_DIR} ${SKBUILD_DATA_DIR}/share)
  foreach(name plotly.min.js LICENSE.txt)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import files
print(next(file.locate() for file in files('plotly') if file.name == '${name}'), end='')"
      OUTPUT_VARIABLE path COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND plotly_files ${path})
  endforeach()
  # No one path leads from the scripts to the packages in every kind of installation, so each has a copy.
  install_plotly(${plotly_files} fitline)
  install_plotly(${plotly_files} ${SKBUILD_DATA_DIR}/share/fitline)
  install_carquet(fitline/lib/fitline)
  install_carquet(${SKBUILD_DATA_DIR}/lib/fitline)
  return()
endif()

install_command(${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_DATADIR})
set(plotly ${PROJECT_BINARY_DIR}/plotly.min.js)
install_plotly(${plotly} ${plotly}.LICENSE.txt ${CMAKE_INSTALL_DATADIR}/fitline OPTIONAL)
install_carquet(lib/fitline)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY include/ TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fitline)
set_target_properties(fitline_static PROPERTIES EXPORT_NAME static)
install(TARGETS fitline fitline_static EXPORT fitline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT fitline NAMESPACE fitline:: FILE fitlineConfig.cmake DESTINATION ${cmake_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(fitlineConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fitlineConfigVersion.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH up_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_flags " " private_libraries)
configure_file(cmake/fitline.pc.in fitline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fitline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(cmake/deb.cmake)
