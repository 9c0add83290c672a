# Names are looked up with c-ares if it is there, and otherwise on the blocking pool.
option(COAX_USE_CARES "Look up names with c-ares if it is found" ON)

set(COAX_LOOKUP_SOURCE "${PROJECT_SOURCE_DIR}/src/dns/pool.c")
if(COAX_USE_CARES)
    coax_find_packages(COAX_CARES libcares>=1.16)
    if(COAX_CARES_FOUND)
        set(COAX_LOOKUP_SOURCE "${PROJECT_SOURCE_DIR}/src/dns/cares.c")
        set_source_files_properties("${COAX_LOOKUP_SOURCE}" PROPERTIES
            INCLUDE_DIRECTORIES "${COAX_CARES_INCLUDE_DIRS}")
        # A program that never connects does not come to depend on it.
        list(APPEND COAX_LINK_FLAGS -Wl,--push-state,--as-needed ${COAX_CARES_LDFLAGS} -Wl,--pop-state)
    endif()
endif()
