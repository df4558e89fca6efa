# libfitline, shared and static, from one set of objects.
set(runtime_flags -lstdc++ -ldl -lm -pthread)
set(dependencies PkgConfig::packages -lcctz ${runtime_flags})
# What a program needs after the installed archive.
set(static_flags ${packages_LDFLAGS} -lcctz ${runtime_flags})
foreach(folder ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  list(REMOVE_ITEM static_flags -L${folder})
endforeach()

add_library(fitline_internals INTERFACE)
target_include_directories(fitline_internals INTERFACE include src)
target_include_directories(fitline_internals SYSTEM INTERFACE ${BOOST_MATH_FOLDER} ${RANDOM123_FOLDER}
                                                             ${loaded_library_folders})
target_link_libraries(fitline_internals INTERFACE ${dependencies})

# Every file in src/kernels/simd is built once for each instruction set; src/kernels/dispatch.c picks.
set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(x86_flags -mavx2 -mfma -mbmi -mbmi2 -mpclmul -mpopcnt)
# Without the width, GCC copies vectors in halves, and a whole load of one then waits for both stores.
set(avx2_flags ${x86_flags} -mprefer-vector-width=256)
set(avx512_flags ${x86_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vbmi2)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/simd/*.c)
foreach(set ${instruction_sets})
  add_library(fitline_${set} OBJECT ${kernel_sources})
  target_compile_definitions(fitline_${set} PRIVATE FL_ISA=${set})
  target_compile_options(fitline_${set} PRIVATE ${${set}_flags} -Wno-psabi)
  target_link_libraries(fitline_${set} PRIVATE fitline_internals)
  if(FITLINE_SANITIZE AND ${set}_flags)
    # Reading this header takes longer than compiling a kernel with little optimisation.
    target_precompile_headers(fitline_${set} PRIVATE <immintrin.h>)
  endif()
  list(APPEND objects $<TARGET_OBJECTS:fitline_${set}>)
  list(APPEND object_libraries fitline_${set})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(REMOVE_ITEM sources ${kernel_sources})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT FITLINE_POSIX_ONLY)
  list(FILTER sources EXCLUDE REGEX "/extras_posix.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/extras_linux.c$")
endif()
include(cmake/figures.cmake)
add_library(fitline_common OBJECT ${sources})
target_link_libraries(fitline_common PRIVATE fitline_internals)
# GCC's "unique" symbols, for the statics of templates, could not be made local below.
target_compile_options(fitline_common PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
if(FITLINE_SANITIZE)
  # Boost.Math is slow to instrument, and is given only numbers.
  set(boost_users ${sources})
  list(FILTER boost_users INCLUDE REGEX "/distributions.cpp$")
  set_source_files_properties(${boost_users} PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O0;-g0")
endif()
list(APPEND objects $<TARGET_OBJECTS:fitline_common>)
list(APPEND object_libraries fitline_common)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(fitline SHARED ${objects})
set_target_properties(fitline PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(fitline PRIVATE LINKER:--version-script=${exports})
target_link_libraries(fitline PRIVATE ${dependencies})
target_include_directories(fitline PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# An archive hides nothing, so its objects are joined into one in which only the public names stay global.
set(joined ${PROJECT_BINARY_DIR}/fitline.o)
set(linkable "$<FILTER:${objects},INCLUDE,[.]o$>") # not the precompiled headers
add_custom_command(
  OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${joined} "${linkable}"
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=fitline_* ${joined}
  DEPENDS ${objects} ${object_libraries}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(fitline_static STATIC ${joined})
set_target_properties(fitline_static PROPERTIES OUTPUT_NAME fitline LINKER_LANGUAGE C)
target_link_libraries(fitline_static INTERFACE "$<BUILD_INTERFACE:${dependencies}>"
                                               "$<INSTALL_INTERFACE:${static_flags}>")
target_include_directories(fitline_static PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
