cmake_minimum_required(VERSION 3.19)
file(STRINGS include/fitline.h version_line REGEX "define FITLINE_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(fitline VERSION ${version} LANGUAGES NONE
        DESCRIPTION "Linear regression and gradient descent")

option(FITLINE_TESTS "Build the tests" OFF)
option(FITLINE_PYTHON "Build the Python package" OFF)
option(FITLINE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(FITLINE_POSIX_ONLY "Use nothing beyond POSIX, even on Linux" OFF)
option(FITLINE_WERROR "Treat warnings as errors" OFF)
set(FITLINE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

include(cmake/requirements.cmake)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Paths are made relative, so that another copy of the sources, such as pip makes, finds the same objects.
# The depend mode spares a run of the preprocessor on each miss.
find_program(FITLINE_CCACHE ccache)
if(FITLINE_CCACHE AND NOT DEFINED CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 ${FITLINE_CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

add_compile_definitions(_XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64)
# Double-double arithmetic is wrong if the compiler fuses a product into a sum on its own.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla)
if(FITLINE_WERROR)
  add_compile_options(-Werror)
endif()
if(FITLINE_SANITIZE)
  add_compile_definitions(FL_SANITIZE)
  # More optimisation or debugging information costs more time in compiling than the tests gain.
  add_compile_options(-fsanitize=${FITLINE_SANITIZE} -fno-sanitize-recover=all -Og -g1)
  add_link_options(-fsanitize=${FITLINE_SANITIZE})
endif()
if(FITLINE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/library.cmake)
include(cmake/command.cmake)
include(cmake/carquet.cmake)

file(GLOB programs CONFIGURE_DEPENDS examples/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE fitline m)
endforeach()

if(FITLINE_PYTHON)
  include(cmake/python.cmake)
endif()

include(cmake/install.cmake)

if(FITLINE_TESTS OR FITLINE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
