find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
tanml_configure(_core)
target_link_libraries(_core PRIVATE tanml_common tanml_report tanml_results)
# Another module may hold other copies of the libraries' inline functions.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core DESTINATION tanml COMPONENT python)
install(TARGETS tanml DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
