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

  # NVRTC compiles the device code at run time, so the library holds its text.
  set(texts "")
  foreach(file routines.cu steps.hpp interpreter.cu)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/device/${file})
    cmake_path(GET file STEM name)
    file(READ src/device/${file} text)
    string(APPEND texts "const std::string_view ${name}_text = R\"cuda(${text})cuda\";\n")
  endforeach()
  file(CONFIGURE OUTPUT device_sources.cpp @ONLY
       CONTENT "#include \"device/sources.hpp\"\nnamespace tanml::gpu::detail {\n@texts@}  // namespace tanml::gpu::detail\n")
  target_sources(tanml_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/device_sources.cpp)
else()
  message(STATUS "Building without the CUDA back end")
  set_property(TARGET tanml_gpu PROPERTY SOURCES absent.cpp)
endif()
