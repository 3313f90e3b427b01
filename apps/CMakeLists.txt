# Defines the static library tanml_FOLDER for programs to share. Its headers are included as "FOLDER/name.hpp".
function(tanml_add_app_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/runner/*.cpp)
  add_library(tanml_${folder} STATIC ${sources})
  tanml_configure(tanml_${folder})
  set_target_properties(tanml_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(tanml_${folder} PUBLIC .)
  target_link_libraries(tanml_${folder} PUBLIC tanml::meta nlohmann_json::nlohmann_json PRIVATE ${ARGN})
endfunction()

# Builds the program NAME from the sources in FOLDER. Further arguments are libraries to link.
function(tanml_add_program name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  tanml_configure(${name})
  target_link_libraries(${name} PRIVATE tanml_common ${ARGN})
  add_dependencies(tanml_programs ${name})
  install(TARGETS ${name})
endfunction()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED)

add_custom_target(tanml_programs)
# The programs spend their time in the libraries, so optimising them further would only slow the build. No file may
# be left unoptimised: the linker would give the libraries its copies of the standard templates.
add_compile_options($<$<CONFIG:Release>:-O1>)

tanml_add_app_library(common tanml::gpu CLI11::CLI11)
target_compile_definitions(
  tanml_common PUBLIC TANML_VERSION="${PROJECT_VERSION}"
                      TANML_BUILD="$<CONFIG>, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(TANML_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(TANML_MPI AND MPI_FOUND)
  target_link_libraries(tanml_common PRIVATE MPI::MPI_CXX)
  target_compile_definitions(tanml_common PRIVATE TANML_MPI)
endif()

tanml_add_app_library(datasets tanml_common)
tanml_add_app_library(results tanml_common tanml_report)
tanml_add_app_library(experiments tanml_common tanml_report)

tanml_add_program(tanml tanml tanml_datasets tanml_report tanml_results)
tanml_add_program(tanml-bench bench tanml_experiments)
tanml_add_program(tanml-gradcheck gradcheck tanml_report)
tanml_add_program(tanml-gradbench gradbench)
tanml_add_program(tanml-bo bo tanml_report OpenMP::OpenMP_CXX)
tanml_add_program(tanml-svm svm)
foreach(experiment linear sine icu omniglot)
  tanml_add_program(tanml-${experiment} experiments/${experiment} tanml_experiments tanml_datasets)
endforeach()

# pyproject.toml has scikit-build-core configure the project.
if(SKBUILD)
  add_subdirectory(python)
endif()
