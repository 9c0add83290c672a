# coax_find_packages(PREFIX NAME...) is pkg_check_modules, which sets PREFIX_FOUND, PREFIX_LDFLAGS and
# PREFIX_INCLUDE_DIRS, except that a cross build is not misled by the host's libraries.

find_package(PkgConfig QUIET)
include(CheckLinkerFlag)

function(coax_find_packages prefix)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(${prefix} QUIET ${ARGN})
    endif()
    # Named, a system folder would come before those of the user's own choosing.
    list(TRANSFORM ${prefix}_LDFLAGS REPLACE "^(-L.+)/$" "\\1")
    list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE searched_anyway)
    list(REMOVE_ITEM ${prefix}_LDFLAGS ${searched_anyway})
    set(${prefix}_LDFLAGS "${${prefix}_LDFLAGS}" PARENT_SCOPE)
    if(${prefix}_FOUND AND CMAKE_CROSSCOMPILING)
        set(CMAKE_REQUIRED_QUIET ON)
        check_linker_flag(C "${${prefix}_LDFLAGS}" ${prefix}_LINKS)
        set(${prefix}_FOUND "${${prefix}_LINKS}" PARENT_SCOPE)
    endif()
endfunction()
