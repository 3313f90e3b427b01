find_package(doctest REQUIRED)
include(${doctest_DIR}/doctest.cmake)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(tanml_test_support OBJECT ${support_sources} ../apps/gradcheck/op_cases.cpp)
tanml_configure(tanml_test_support)
# It has to be the first to include doctest.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(tanml_test_support PUBLIC . ../apps)
target_compile_options(tanml_test_support PRIVATE -O0)
target_compile_definitions(tanml_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                     TANML_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  # Here __COUNTER__ draws a warning, so doctest names tests by their lines, which clash in a unity build.
  target_compile_definitions(tanml_test_support PUBLIC DOCTEST_COUNTER=__COUNTER__)
  target_compile_options(tanml_test_support PUBLIC -Wno-c2y-extensions)
endif()
target_link_libraries(tanml_test_support PUBLIC tanml::autodiff doctest::doctest)

# A test skips by printing "SKIPPED:". CTest puts a skip before a failure, so the output must also end with doctest's
# word that all went well, after which not even a sanitizer has spoken.
set(skipped "SKIPPED:.*Status: SUCCESS!.$")

# In these folders a doctest suite's name becomes its tests' CTest label. Finding it starts the program once per test.
set(folders_with_suites gpu reference)

# Builds one test program from a folder.
function(tanml_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  tanml_configure(test_${folder})
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # Tests spend their time in the libraries; optimising them would only slow the build.
  target_compile_options(test_${folder} PRIVATE -O0)
  target_include_directories(test_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/src)
  target_link_libraries(test_${folder} PRIVATE tanml_test_support ${ARGN})
  set(has_suites 0)
  if(folder IN_LIST folders_with_suites)
    set(has_suites 1)
  endif()
  doctest_discover_tests(test_${folder} TEST_PREFIX "${folder}: " ADD_LABELS ${has_suites}
                         PROPERTIES SKIP_REGULAR_EXPRESSION ${skipped})
endfunction()

tanml_add_tests(autodiff)
if(TANML_ENGINE_ONLY)
  return()
endif()

find_package(JPEG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(skipping)
add_test(NAME "scripts: layout.py" COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scripts/layout_test.py)
tanml_add_tests(kernels tanml::kernels)
tanml_add_tests(meta tanml::meta nlohmann_json::nlohmann_json rapidcheck JPEG::JPEG LibArchive::LibArchive PNG::PNG
                ZLIB::ZLIB)
tanml_add_tests(reference tanml::meta nlohmann_json::nlohmann_json)
target_include_directories(test_reference PRIVATE ${PROJECT_SOURCE_DIR}/kernels/src)
add_subdirectory(fuzz)

add_subdirectory(../docs/examples examples)
function(tanml_test_example name expected_output)
  tanml_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME example:${name} COMMAND ${name})
  set_tests_properties(example:${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_output}")
endfunction()
tanml_test_example(derivatives "gradient 396 200, Hessian 402 400 400 200")
tanml_test_example(logistic_regression "weights 2\\.0 -1\\.0")
tanml_test_example(curve_fit "a 2\\.50, b 1\\.30, c 0\\.50")
tanml_test_example(ode_parameters "stiffness 4, damping 0\\.3:")
tanml_test_example(attention "gradient agrees")
# W(1) is the omega constant, W' = W / (1 + W) and W'' = -W^2 (2 + W) / (1 + W)^3.
tanml_test_example(custom_derivative "W 0\\.56714329, slope 0\\.36189626, curvature -0\\.214540")
tanml_test_example(train_and_predict "new,6,,[0-9]")
tanml_test_example(forecast_page "11,2024Q2,,2[78][0-9]")
set_tests_properties(example:forecast_page PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
tanml_test_example(custom_head "y\\(3\\) is 13\n")
tanml_test_example(custom_predictor "gradient agrees.*error 0\\.0[0-9]*, and without adapting 0\\.[1-9]")
tanml_test_example(new_algorithm "gradient agrees.*normalised steps: 0\\.[0-9].*iMAML: 0\\.[0-9]")
set_tests_properties(example:new_algorithm PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
tanml_test_example(custom_kernel "slope of 1.5 is taken for 1\\.[4-6]")

if(TARGET tanml_gpu_internals)
  add_subdirectory(cuda_emulator)
  tanml_add_tests(gpu tanml::gpu tanml_gpu_internals tanml::meta nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  target_sources(test_gpu PRIVATE reference/meta_cases.cpp ../apps/bench/workloads.cpp)
  target_compile_definitions(test_gpu PRIVATE TANML_CUDA_EMULATOR="$<TARGET_FILE:tanml_cuda_emulator>"
                                              TANML_CUDA_DRIVER_STUB="${CUDA_cuda_driver_LIBRARY}")
  add_dependencies(test_gpu tanml_cuda_emulator)
else()
  add_test(NAME "gpu: the back end" COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: this build has no CUDA")
  set_tests_properties("gpu: the back end" PROPERTIES LABELS "gpu;gpu-host;gpu-budget" SKIP_REGULAR_EXPRESSION "SKIPPED:")
endif()

if(TANML_BUILD_APPS)
  tanml_add_tests(apps tanml_common tanml_datasets tanml_experiments tanml_report JPEG::JPEG PNG::PNG)
  add_library(tanml_thread_counter MODULE thread_counter/thread_counter.cpp)
  tanml_configure(tanml_thread_counter)
  # The programs that load it bring the sanitizers' runtime, and its own code need not be checked.
  target_compile_options(tanml_thread_counter PRIVATE -fno-sanitize=all)
  target_link_libraries(tanml_thread_counter PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(test_apps tanml_programs tanml_thread_counter)
  target_compile_definitions(test_apps PRIVATE TANML_PROGRAM_DIR="$<TARGET_FILE_DIR:tanml>"
                                               TANML_THREAD_COUNTER="$<TARGET_FILE:tanml_thread_counter>")
endif()
