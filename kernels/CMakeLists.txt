find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(NLopt REQUIRED)

tanml_add_library(kernels)
target_link_libraries(tanml_kernels PUBLIC tanml::autodiff
                      PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy ${NLOPT_LIBRARIES})
target_compile_definitions(tanml_kernels PRIVATE $<TARGET_PROPERTY:tanml_autodiff,COMPILE_DEFINITIONS>)
# Highway includes this file again for each instruction set.
set_source_files_properties(src/numerics/exponentials.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
