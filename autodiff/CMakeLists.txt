find_package(hwy REQUIRED)
find_package(NLopt REQUIRED)
find_package(OpenMP REQUIRED)

tanml_add_library(autodiff)
target_link_libraries(tanml_autodiff PRIVATE hwy::hwy ${NLOPT_LIBRARIES} OpenMP::OpenMP_CXX)
# The kernels keep vectors in arrays, which SVE and RVV forbid. Each further instruction set costs build time.
# Each release of Highway adds some, so this names those to keep.
target_compile_definitions(tanml_autodiff
                           PRIVATE "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_AVX3|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_compile_options(tanml_autodiff PRIVATE -fno-math-errno)
# The kernels are vectorised and unrolled by hand; -O3 would only take longer.
target_compile_options(tanml_autodiff PRIVATE $<$<CONFIG:Release>:-O2>)
# Highway's foreach_target includes each of these again for every instruction set, so none can be in a unity batch.
file(GLOB kernel_sources src/cpu/kernels/*.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# With Xbyak, plans get machine code of their own on AVX-512. It is all headers, so programs need not find it.
find_path(TANML_XBYAK_DIR xbyak/xbyak.h)
if(TANML_XBYAK_DIR AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(tanml_autodiff PRIVATE TANML_XBYAK)
  target_include_directories(tanml_autodiff SYSTEM PRIVATE ${TANML_XBYAK_DIR})
else()
  file(GLOB x86_sources src/cpu/x86/*.cpp)
  set_source_files_properties(${x86_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
