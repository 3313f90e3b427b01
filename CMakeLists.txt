cmake_minimum_required(VERSION 3.25)
project(
  tanml
  VERSION 0.1.0
  DESCRIPTION "An autodiff engine and a meta-learning framework for many small related data sets"
  LANGUAGES CXX)

option(TANML_BUILD_APPS "Build the command line and the other programs" ${PROJECT_IS_TOP_LEVEL})
option(TANML_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TANML_ENGINE_ONLY "Build only the autodiff library and its tests, which need few other libraries" OFF)
option(TANML_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(TANML_MPI "Let the programs run under mpirun if MPI is found" ON)
option(TANML_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(TANML_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TANML_FUZZ "Build the libFuzzer targets, which need Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 30 CACHE STRING "Files in a batch of a unity build; 0 joins all of a target's")
  find_program(TANML_CCACHE ccache)
  if(TANML_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    # Outside its depend mode, ccache preprocesses each file once more on a miss, which slows the first build.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 ${TANML_CCACHE})
  endif()
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

find_package(fmt REQUIRED)

add_subdirectory(autodiff)
if(NOT TANML_ENGINE_ONLY)
  add_subdirectory(gpu)
  add_subdirectory(kernels)
  add_subdirectory(meta)
  add_subdirectory(apps/report)
  if(TANML_BUILD_APPS)
    add_subdirectory(apps)
  endif()
endif()
if(TANML_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT TANML_ENGINE_ONLY)
  include(cmake/Package.cmake)
endif()
