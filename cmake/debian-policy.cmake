# cpack runs this on the staged files. It gives them the names and forms of Debian's policy.

if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()

set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
file(RENAME "${share}/doc/coax/LICENSE" "${share}/doc/coax/copyright")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${share}/doc/coax/changelog" "\
coax (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * See CHANGELOG.md.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
file(WRITE "${share}/lintian/overrides/coax" "\
# coaxcc finds the libraries in ../lib, so the package is for one architecture.
coax: pkg-config-unavailable-for-cross-compilation
")

file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n "${share}/doc/coax/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)

# Whatever the umask.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
