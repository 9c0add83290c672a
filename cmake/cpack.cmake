# The tarball and the Debian package.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON) # coaxcc only: the gdb script needs the libraries' debug information
set(CPACK_PACKAGE_CONTACT "The coax authors <coax@example.invalid>"
    CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION "\
coaxcc, a drop-in for cc, turns co_await into stackless state machines. A
runtime runs them, with structured concurrency, cancellation and I/O.

This package has coaxcc, the headers, the static libraries and the manual.")

# With a Makefile generator named here, cpack would first build everything, tests and all.
set(CPACK_CMAKE_GENERATOR Ninja)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, pkgconf")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian-policy.cmake")

# Every link needs what the runtime was built with. A client's library matters only to its users.
set(depends "gcc | clang" libc6-dev)
if("-luring" IN_LIST COAX_LINK_FLAGS)
    list(APPEND depends liburing-dev)
endif()
if("-lcares" IN_LIST COAX_LINK_FLAGS)
    list(APPEND depends libc-ares-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(clients libuv mysql postgres redis sqlite tls)
set(packages libuv1-dev libmariadb-dev libpq-dev libhiredis-dev libsqlite3-dev libssl-dev)
set(recommends "")
foreach(client package IN ZIP_LISTS clients packages)
    if(TARGET coax-${client})
        list(APPEND recommends ${package})
    endif()
endforeach()
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)

include(CPack)
