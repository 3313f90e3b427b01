# The libraries are static, so a program that links them links these too.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(hwy)
find_dependency(JPEG)
find_dependency(LibArchive)
find_dependency(NLopt)
find_dependency(OpenMP)
find_dependency(PNG)
find_dependency(ZLIB)
include(${CMAKE_CURRENT_LIST_DIR}/utf8proc.cmake)

include(${CMAKE_CURRENT_LIST_DIR}/tanml-targets.cmake)
