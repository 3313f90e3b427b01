find_package(BLAS REQUIRED)

# The emulator compiles hundreds of small sources as the tests run, so their common header is precompiled.
set(flags -std=c++20 -O0 -w -pipe -ffp-contract=off -fno-exceptions -fPIC)
set(header ${CMAKE_CURRENT_BINARY_DIR}/cuda_on_host.hpp)
file(CONFIGURE OUTPUT ${header} CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/cuda_on_host.inc\"\n")
add_custom_command(
  OUTPUT ${header}.gch
  COMMAND ${CMAKE_CXX_COMPILER} ${flags} -c -x c++-header ${header} -o ${header}.gch
  DEPENDS ${header} cuda_on_host.inc thread.hpp)
list(JOIN flags " " flags)

# Tests load it in place of the CUDA driver, cuBLAS and NVRTC.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tanml_cuda_emulator MODULE ${sources} ${header}.gch)
tanml_configure(tanml_cuda_emulator)
target_include_directories(tanml_cuda_emulator PRIVATE ..)
target_compile_options(tanml_cuda_emulator PRIVATE -O1)
target_link_libraries(tanml_cuda_emulator PRIVATE tanml_gpu_internals BLAS::BLAS ${CMAKE_DL_LIBS})
set_source_files_properties(fibers.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(
  host_module.cpp PROPERTIES COMPILE_DEFINITIONS
                             "TANML_COMPILE_KERNELS=\"'${CMAKE_CXX_COMPILER}' ${flags} -include '${header}'\"")
