# The Python package: one extension, on the limited API of 3.11, beside the files of python/fitline.
set(package ${PROJECT_BINARY_DIR}/python/fitline)

file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
if(extension_sources)
  Python_add_library(fitline_python MODULE ${extension_sources})
  set_target_properties(fitline_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                                                  LIBRARY_OUTPUT_DIRECTORY ${package})
  target_compile_definitions(fitline_python PRIVATE Py_LIMITED_API=0x030B0000)
  target_link_libraries(fitline_python PRIVATE fitline_static)
  # Another copy of the library in the same process must not stand in for this one.
  target_link_options(fitline_python PRIVATE LINKER:--exclude-libs=ALL)
endif()

# In the build folder the package is made of links, so that an edit needs no build.
file(GLOB_RECURSE old_files ${package}/*)
foreach(path ${old_files})
  if(IS_SYMLINK ${path})
    file(REMOVE ${path})
  endif()
endforeach()
set(source_package ${PROJECT_SOURCE_DIR}/python/fitline)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${source_package} ${source_package}/*.py
     ${source_package}/*.pyi ${source_package}/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(name ${names})
  get_filename_component(folder ${package}/${name} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${source_package}/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
file(CREATE_LINK ../../plotly.min.js ${package}/plotly.min.js SYMBOLIC)
