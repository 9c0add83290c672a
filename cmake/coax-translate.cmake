# Compiles every target that uses coax::coax through ${COAXCC}, with the project's own compiler
# behind it. A launcher cannot be a usage requirement, so the targets are looked for once the whole
# project has been read.

cmake_policy(VERSION 3.21)
set_property(GLOBAL PROPERTY COAX_COAXCC "${COAXCC}")

# Also for projects to call, on a target that links coax through a generator expression.
function(coax_translate target)
    get_property(coaxcc GLOBAL PROPERTY COAX_COAXCC)
    get_property(launcher TARGET ${target} PROPERTY C_COMPILER_LAUNCHER)
    if(coaxcc IN_LIST launcher)
        return()
    endif()
    set_property(TARGET ${target} APPEND PROPERTY C_COMPILER_LAUNCHER "${coaxcc}" --launch)
    if(TARGET coaxcc)
        add_dependencies(${target} coaxcc)
    endif()

    get_target_property(directory ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.c$")
    foreach(source IN LISTS sources)
        get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${directory}")
        if(EXISTS "${path}")
            set_property(SOURCE "${path}" TARGET_DIRECTORY ${target}
                APPEND PROPERTY OBJECT_DEPENDS "${coaxcc}")
        endif()
    endforeach()
endfunction()

function(_coax_translate_if_user target)
    get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
    set(seen "")
    while(NOT "${pending}" STREQUAL "")
        list(POP_FRONT pending library)
        if(library MATCHES "^coax($|::)")
            coax_translate(${target})
            return()
        elseif(TARGET "${library}" AND NOT library IN_LIST seen)
            list(APPEND seen "${library}")
            get_property(inherited TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
            list(APPEND pending ${inherited})
        endif()
    endwhile()
endfunction()

function(_coax_translate_users directory)
    get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        _coax_translate_if_user(${target})
    endforeach()
    get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
    foreach(subdirectory IN LISTS subdirectories)
        _coax_translate_users("${subdirectory}")
    endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
    CALL _coax_translate_users "${CMAKE_SOURCE_DIR}")
