find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(NLopt REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
include(../cmake/utf8proc.cmake)

tanml_add_library(meta)
# In position-independent code GCC would inline no function that another library could replace.
target_compile_options(tanml_meta PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_link_libraries(
  tanml_meta
  PUBLIC tanml::autodiff tanml::kernels
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          Iconv::Iconv JPEG::JPEG LibArchive::LibArchive ${NLOPT_LIBRARIES} PNG::PNG utf8proc::utf8proc ZLIB::ZLIB)
