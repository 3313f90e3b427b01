# Building takes only CUDA's headers: its libraries are loaded when a device is opened.
if(TANML_CUDA)
  find_package(CUDAToolkit 12.4)
endif()

tanml_add_library(gpu)
target_link_libraries(tanml_gpu PUBLIC tanml::autodiff)

if(TANML_CUDA AND TARGET CUDA::cublas AND TARGET CUDA::nvrtc)
  # The headers that the back end's own headers need. Its tests use them too.
  add_library(tanml_gpu_internals INTERFACE)
  target_include_directories(tanml_gpu_internals INTERFACE src)
  target_include_directories(tanml_gpu_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(tanml_gpu PRIVATE $<BUILD_INTERFACE:tanml_gpu_internals> ${CMAKE_DL_LIBS})
else()
  message(STATUS "Building without the CUDA back end")
  set_property(TARGET tanml_gpu PROPERTY SOURCES absent.cpp)
endif()
