# Installation and packages. Every installed file finds the others by a relative path.

include(CMakePackageConfigHelpers)

install(PROGRAMS "${COAXCC}" DESTINATION bin)
install(TARGETS coax ${COAX_CLIENTS} EXPORT coax-targets ARCHIVE DESTINATION lib)
foreach(client IN LISTS COAX_CLIENTS)
    install(FILES "${PROJECT_BINARY_DIR}/lib/coax/${client}.link" DESTINATION lib/coax)
    install(FILES "${PROJECT_BINARY_DIR}/${client}.pc" DESTINATION lib/pkgconfig)
endforeach()
install(DIRECTORY include/ DESTINATION include)
install(FILES share/clang-format.yaml DESTINATION share/coax)
install(FILES LICENSE DESTINATION share/doc/coax)
install(DIRECTORY docs/ DESTINATION share/doc/coax)

configure_file(cmake/coax.pc.in coax.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/coax.pc" DESTINATION lib/pkgconfig)

write_basic_package_version_file(coax-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT coax-targets NAMESPACE coax:: DESTINATION lib/cmake/coax)
install(FILES cmake/coax-config.cmake cmake/coax-translate.cmake
    "${PROJECT_BINARY_DIR}/coax-config-version.cmake" DESTINATION lib/cmake/coax)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_CONTACT "The coax maintainers")
    set(CPACK_PACKAGE_DESCRIPTION "The coaxcc compiler driver, and coax's headers and runtime.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang, libc6-dev")
    if(COAX_LINK_LINE MATCHES "uring")
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", liburing-dev")
    endif()
    if(COAX_LINK_LINE MATCHES "cares")
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libc-ares-dev")
    endif()
    include(CPack)
endif()
