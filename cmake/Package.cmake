# What `cmake --install` and CPack deliver beside the libraries and the programs, which install themselves.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tanml)
install(EXPORT tanml-targets NAMESPACE tanml:: DESTINATION ${config_folder})
write_basic_package_version_file(tanml-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tanml-config.cmake cmake/utf8proc.cmake ${PROJECT_BINARY_DIR}/tanml-config-version.cmake
        DESTINATION ${config_folder})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR TGZ)
find_program(TANML_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(TANML_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The tanml maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tanml-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only linking the libraries needs these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libarchive-dev, libfmt-dev, libhwy-dev, libjpeg-dev, libnlopt-dev, libpng-dev, libutf8proc-dev, zlib1g-dev")
include(CPack)
