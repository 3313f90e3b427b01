find_package(PNG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tanml_add_library(report ${sources})
# The programs also draw pages of their own, with headers that are not installed.
target_include_directories(tanml_report PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/apps>)
target_link_libraries(tanml_report PUBLIC tanml::meta PRIVATE PNG::PNG)
# Drawing takes no time, but optimising it does.
target_compile_options(tanml_report PRIVATE $<$<CONFIG:Release>:-O1>)
