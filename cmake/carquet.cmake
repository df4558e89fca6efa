# carquet, the Parquet library, which distributions lack. It is taken, built, from its authors' Python package.
set(carquet_folder ${PROJECT_BINARY_DIR}/lib/fitline)

if(SKBUILD) # pip has installed it, as a requirement of the build
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import files
for file in files('carquet'):
    if '.so' in file.name or file.name == 'LICENSE':
        print(file.locate(), end=';')"
    OUTPUT_VARIABLE carquet_files COMMAND_ERROR_IS_FATAL ANY)
  foreach(path ${carquet_files})
    if(path MATCHES "/carquet[.]libs/")
      file(COPY ${path} DESTINATION ${carquet_folder}/carquet.libs)
    else()
      file(COPY ${path} DESTINATION ${carquet_folder}/carquet)
    endif()
  endforeach()
else()
  # With no network all the rest still builds, and the next build tries again.
  add_custom_command(
    OUTPUT ${carquet_folder}/carquet/libcarquet.so
    COMMAND ${PROJECT_SOURCE_DIR}/tools/fetch-carquet ${carquet_folder}
            || echo "Parquet files cannot be read until carquet is downloaded."
    DEPENDS tools/fetch-carquet)
  add_custom_target(carquet DEPENDS ${carquet_folder}/carquet/libcarquet.so)
  add_dependencies(fitline_command carquet)
endif()

# The library finds the one that it needs in turn, in carquet.libs, by a relative path.
function(install_carquet destination)
  install(DIRECTORY ${carquet_folder}/ DESTINATION ${destination} OPTIONAL)
endfunction()
