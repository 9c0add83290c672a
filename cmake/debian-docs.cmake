# cpack runs this on the staged files. It gives the documents the names and forms of Debian's policy.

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
file(CHMOD "${share}/doc/coax/changelog" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n "${share}/doc/coax/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
