# Installation. Every installed file finds the others by a relative path.

include(CMakePackageConfigHelpers)

if(CMAKE_CROSSCOMPILING)
    install(PROGRAMS "${COAXCC}" DESTINATION bin)
else()
    install(TARGETS coaxcc DESTINATION bin)
endif()
if(WIN32)
    install(TARGETS coaxcc-windows DESTINATION bin)
endif()

install(TARGETS coax ${COAX_CLIENTS} EXPORT coax-targets ARCHIVE DESTINATION lib)
foreach(client IN LISTS COAX_CLIENTS)
    install(FILES "${PROJECT_BINARY_DIR}/lib/coax/${client}.link" DESTINATION lib/coax)
    install(FILES "${PROJECT_BINARY_DIR}/${client}.pc" DESTINATION lib/pkgconfig)
endforeach()
install(FILES "${PROJECT_BINARY_DIR}/lib/coax/runtime.flags" DESTINATION lib/coax)
install(DIRECTORY include/ DESTINATION include)
install(FILES share/clang-format.yaml share/coax-gdb.py DESTINATION share/coax)

# pkg-config would escape the star, and in $(pkg-config ...) no shell takes the escape off again.
file(CONFIGURE OUTPUT exports.rsp CONTENT "${COAX_EXPORT_OPTION}\n")
install(FILES "${PROJECT_BINARY_DIR}/exports.rsp" DESTINATION lib/coax)
configure_file(cmake/coax.pc.in coax.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/coax.pc" DESTINATION lib/pkgconfig)

write_basic_package_version_file(coax-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT coax-targets NAMESPACE coax:: DESTINATION lib/cmake/coax)
install(FILES cmake/coax-config.cmake cmake/coax-translate.cmake
    "${PROJECT_BINARY_DIR}/coax-config-version.cmake" DESTINATION lib/cmake/coax)

# The manual is laid out as in the source tree, so that its links still lead somewhere.
set(manual share/doc/coax)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual}
    PATTERN "*.1" EXCLUDE PATTERN "*.txt" EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/man/man1 FILES_MATCHING PATTERN "*.1")
set(links "${PROJECT_BINARY_DIR}/manual-links")
file(MAKE_DIRECTORY "${links}")
file(CREATE_LINK ../../../include "${links}/include" SYMBOLIC)
file(CREATE_LINK ../../coax "${links}/share" SYMBOLIC)
install(DIRECTORY "${links}/" DESTINATION ${manual})

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/cpack.cmake)
endif()
