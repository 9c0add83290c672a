# The optional libraries. Each folder of src/clients has a CMakeLists.txt that calls coax_add_client.

if(NOT WIN32)
    file(GLOB COAX_CLIENT_LISTS CONFIGURE_DEPENDS src/clients/*/CMakeLists.txt)
endif()

function(_coax_visit_client name)
    set(folder "${PROJECT_SOURCE_DIR}/src/clients/${name}")
    get_property(visited GLOBAL PROPERTY COAX_VISITED_CLIENTS)
    if(NOT name IN_LIST visited AND "${folder}/CMakeLists.txt" IN_LIST COAX_CLIENT_LISTS)
        set_property(GLOBAL APPEND PROPERTY COAX_VISITED_CLIENTS ${name})
        add_subdirectory("${folder}" "${PROJECT_BINARY_DIR}/clients/${name}")
    endif()
endfunction()

# coax_add_client(NAME DESCRIPTION [PACKAGES PKG_CONFIG_NAME...] [USES CLIENT...] [KEEP SYMBOL...]
#                 [THREADED])
#
# If the packages and the other clients are there, the folder's C files become the target coax-NAME,
# alias coax::NAME. A symbol named by KEEP is linked even if nothing refers to it. The tests get a
# TSan build of a THREADED client.
function(coax_add_client name description)
    cmake_parse_arguments(PARSE_ARGV 2 client THREADED "" "PACKAGES;USES;KEEP")
    foreach(used IN LISTS client_USES)
        _coax_visit_client(${used})
        if(NOT TARGET coax-${used})
            message(STATUS "Not building coax-${name}: it needs coax-${used}")
            return()
        endif()
    endforeach()
    if(client_PACKAGES)
        coax_find_packages(COAX_${name} ${client_PACKAGES})
        if(NOT COAX_${name}_FOUND)
            message(STATUS "Not building coax-${name}: it needs ${client_PACKAGES}")
            return()
        endif()
    endif()

    set(target coax-${name})
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    coax_add_library(${target} ${sources})
    add_library(coax::${name} ALIAS ${target})
    list(TRANSFORM client_USES PREPEND coax- OUTPUT_VARIABLE used_targets)
    list(TRANSFORM client_KEEP PREPEND -Wl,--undefined= OUTPUT_VARIABLE keep_flags)
    target_link_libraries(${target} PUBLIC ${used_targets} coax ${COAX_${name}_LDFLAGS})
    target_link_options(${target} INTERFACE ${keep_flags})
    target_include_directories(${target} SYSTEM PUBLIC ${COAX_${name}_INCLUDE_DIRS})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} COAX_THREADED ${client_THREADED})
    if(NOT PROJECT_IS_TOP_LEVEL AND NOT COAX_INSTALL)
        set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
    set_property(GLOBAL APPEND PROPERTY COAX_CLIENTS ${target})
    set_property(GLOBAL APPEND PROPERTY COAX_PACKAGE_INCLUDES ${COAX_${name}_INCLUDE_DIRS})

    # What coaxcc links after the archive.
    list(TRANSFORM used_targets PREPEND -l OUTPUT_VARIABLE used_flags)
    string(JOIN " " needs ${keep_flags} ${used_flags} ${COAX_${name}_LDFLAGS})
    file(WRITE "${PROJECT_BINARY_DIR}/lib/coax/${target}.link" "${needs}\n")

    string(JOIN " " requires ${used_targets} coax ${client_PACKAGES})
    string(JOIN " " libs ${keep_flags} -l${target})
    configure_file("${PROJECT_SOURCE_DIR}/cmake/client.pc.in" "${PROJECT_BINARY_DIR}/${target}.pc" @ONLY)
endfunction()

# tests/VARIANT.rsp holds the flags that link a test with the instrumented runtime and clients. Named
# ahead of the ordinary libraries, these supply every symbol.
function(coax_instrument_clients variant)
    set(archives "")
    foreach(client IN LISTS COAX_CLIENTS)
        get_target_property(threaded ${client} COAX_THREADED)
        if(variant STREQUAL tsan AND NOT threaded)
            continue()
        endif()
        get_target_property(sources ${client} SOURCES)
        coax_add_library(${client}_${variant} ${sources})
        target_include_directories(${client}_${variant} SYSTEM PRIVATE ${COAX_PACKAGE_INCLUDES})
        target_compile_options(${client}_${variant} PRIVATE -O1 ${ARGN})
        add_dependencies(${client}_${variant} coax_${variant})
        list(APPEND archives "\"$<TARGET_FILE:${client}_${variant}>\"")
    endforeach()
    string(JOIN " " flags -O1 ${ARGN}
        -Wl,--start-group ${archives} "\"$<TARGET_FILE:coax_${variant}>\"" -Wl,--end-group)
    file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/tests/${variant}.rsp" CONTENT "${flags}\n")
endfunction()

foreach(list IN LISTS COAX_CLIENT_LISTS)
    get_filename_component(folder "${list}" DIRECTORY)
    get_filename_component(name "${folder}" NAME)
    _coax_visit_client(${name})
endforeach()
get_property(COAX_CLIENTS GLOBAL PROPERTY COAX_CLIENTS)
get_property(COAX_PACKAGE_INCLUDES GLOBAL PROPERTY COAX_PACKAGE_INCLUDES)

# For scripts/lint.py and the tests.
list(TRANSFORM COAX_PACKAGE_INCLUDES PREPEND -isystem OUTPUT_VARIABLE flags)
list(JOIN flags "\n" flags)
file(WRITE "${PROJECT_BINARY_DIR}/includes.rsp" "${flags}\n")
