# Tests reach the library's inner names, so they link its objects rather than the library.
add_library(fitline_open STATIC ${objects})
target_link_libraries(fitline_open PUBLIC fitline_internals)

if(FITLINE_FUZZ)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fitline_open)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
  return()
endif()

if(NOT FITLINE_SANITIZE)
  add_compile_options(-O1) # the tests' own code takes longer to optimise than to run
endif()

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support PUBLIC fitline_open PkgConfig::cmocka)

# The command as FITLINE_POSIX_ONLY builds it: the one file that differs takes the place of the archive's.
add_executable(fitline_posix_only ../cli/main.c $<TARGET_OBJECTS:fitline_subcommands>
                                  ../src/platform/extras_posix.c)
target_link_libraries(fitline_posix_only PRIVATE fitline_open)

# The linker sends the calls that faults/failing.c names through it, so the library needs no hooks.
file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.c)
list(FILTER fault_sources EXCLUDE REGEX "/test_[^/]*$")
add_library(test_faults OBJECT ${fault_sources})
target_link_libraries(test_faults PUBLIC test_support)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults/failing.c)
file(STRINGS faults/failing.c wrappers REGEX "^WRAP")
list(TRANSFORM wrappers REPLACE "^[^,]*,[^,]*,[^,]*,[^,]*, ([A-Za-z0-9_]+).*" "LINKER:--wrap=\\1")
target_link_options(test_faults INTERFACE ${wrappers})

set(locale ${CMAKE_CURRENT_BINARY_DIR}/tr_TEST)
add_custom_command(OUTPUT ${locale}/LC_NUMERIC COMMAND localedef -i tr_TR -f ISO-8859-9 ${locale})
set(wide_locale ${CMAKE_CURRENT_BINARY_DIR}/ps_TEST)
add_custom_command(OUTPUT ${wide_locale}/LC_NUMERIC COMMAND localedef -i ps_AF -f UTF-8 ${wide_locale})
target_sources(test_faults PRIVATE ${locale}/LC_NUMERIC ${wide_locale}/LC_NUMERIC)
target_compile_definitions(test_faults INTERFACE TEST_LOCALES="${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(test_faults PRIVATE TEST_FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/formats")

# ThreadSanitizer is slow and has only races to find, so it gets the tests that mention threads.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  file(STRINGS ${source} mentions_threads REGEX "[Tt]hread|THREAD|workers" LIMIT_COUNT 1)
  if(FITLINE_SANITIZE MATCHES thread AND NOT mentions_threads)
    continue()
  endif()
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(source MATCHES "/faults/[^/]*$")
    target_link_libraries(${name} PRIVATE test_faults)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()

find_program(pytest NAMES pytest-3 pytest REQUIRED)
set(pytest_options -q -p no:cacheprovider --durations=5)
# The environment is installed without bytecode, so that only what is imported gets compiled, once.
set(variables FITLINE_BUILD=${PROJECT_BINARY_DIR} FITLINE_SANITIZE=${FITLINE_SANITIZE} PYTHONDONTWRITEBYTECODE=)
list(APPEND variables PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/support)
if(FITLINE_SANITIZE)
  list(APPEND pytest_options -p under_sanitizers)
endif()
add_test(NAME command COMMAND ${pytest} ${pytest_options} ${CMAKE_CURRENT_SOURCE_DIR}/cli)
# A cost makes CTest start these long tests first.
set_tests_properties(command PROPERTIES COST 100 ENVIRONMENT "${variables}")

if(NOT FITLINE_PYTHON OR FITLINE_SANITIZE MATCHES thread)
  return()
endif()
# The idle threads of BLAS and OpenMP, which compute only the references, would spin on the other tests' cores.
list(APPEND variables OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1)
function(add_python_test name) # followed by pytest's arguments
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest ${pytest_options} ${ARGN})
  set_tests_properties(${name} PROPERTIES COST 100 ENVIRONMENT "${variables}")
endfunction()

file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
if(FITLINE_SANITIZE MATCHES address)
  # Python itself is not sanitized, so the runtime is loaded ahead of it, and it frees too little at exit for
  # leaks to be sought. libstdc++ must be there as early, or a C++ exception in another package is fatal.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND variables LD_PRELOAD=${runtime}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0:malloc_context_size=2)
  # The estimators' tests spend their time in scikit-learn, so their arrays are watched but not each object.
  file(GLOB estimator_tests python/test_estimator_*.py)
  add_python_test(python_estimators ${estimator_tests})
  list(APPEND variables PYTHONMALLOC=malloc)
  list(REMOVE_ITEM python_tests ${estimator_tests})
  list(FILTER python_tests EXCLUDE REGEX test_dask) # a cluster takes too long to start this way
endif()
add_python_test(python ${python_tests})
