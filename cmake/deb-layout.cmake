# Run by CPack on the staged files, for the few that Debian keeps in a way of its own.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/fitline/LICENSE ${share}/doc/fitline/copyright)
foreach(name libzstd1 liblz4-1 zlib1g libgomp1) # what carquet's own build holds
  configure_file(/usr/share/doc/${name}/copyright ${share}/doc/fitline/copyright.${name} COPYONLY)
endforeach()
file(RENAME ${share}/doc/fitline/CHANGELOG.md ${share}/doc/fitline/changelog)
configure_file(${CMAKE_CURRENT_LIST_DIR}/deb-lintian-overrides ${share}/lintian/overrides/fitline COPYONLY
               NO_SOURCE_PERMISSIONS)
execute_process(COMMAND gzip -9n ${share}/man/man1/fitline.1 ${share}/doc/fitline/changelog COMMAND_ERROR_IS_FATAL ANY)
