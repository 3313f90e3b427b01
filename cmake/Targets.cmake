# Gives a target the project's language level, warnings and sanitizers.
function(tanml_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers)
  if(CMAKE_UNITY_BUILD)
    # GCC takes an included file for a header, whose classes should not use its anonymous namespace.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${TANML_WARNINGS_AS_ERRORS})
  if(TANML_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all
                                             -fno-omit-frame-pointer)
    target_compile_definitions(${target} PRIVATE TANML_SANITIZE)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
  if(TANML_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

# Defines the static library tanml::NAME from the calling folder's include/ and src/, and any further sources.
function(tanml_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(tanml_${name} STATIC ${sources} ${ARGN})
  add_library(tanml::${name} ALIAS tanml_${name})
  set_target_properties(tanml_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(
    tanml_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE src)
  tanml_configure(tanml_${name})
  # A project that includes this one may have no build type, and training would then crawl.
  target_compile_options(tanml_${name} PRIVATE $<$<CONFIG:>:-O2>)
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS tanml_${name} EXPORT tanml-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()
