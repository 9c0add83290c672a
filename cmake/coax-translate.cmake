# coax_translate(target) compiles the target's C files through coaxcc, with the project's own
# compiler behind it, and again whenever coaxcc changes.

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
        get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${directory}")
        set_property(SOURCE "${source}" TARGET_DIRECTORY ${target}
            APPEND PROPERTY OBJECT_DEPENDS "${coaxcc}")
    endforeach()
endfunction()
