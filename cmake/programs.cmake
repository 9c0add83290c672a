# The examples and benchmarks.

# folder/NAME.c becomes the program folder/NAME and the target folder-NAME. It is linked with each
# -lcoax-CLIENT that its text names, and left out if one of those is not built. A subfolder with a
# CMakeLists.txt says for itself what it builds.
function(coax_add_programs folder)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    foreach(source IN LISTS sources)
        file(READ "${source}" text)
        string(REGEX MATCHALL "-lcoax-[a-z]+" clients "${text}")
        list(TRANSFORM clients REPLACE "^-l" "")
        set(missing ${clients})
        list(REMOVE_ITEM missing ${COAX_CLIENTS} "")
        if(missing)
            continue()
        endif()
        get_filename_component(name "${source}" NAME_WE)
        if(WIN32 AND NOT ${folder}/${name} IN_LIST COAX_WINDOWS_PROGRAMS)
            continue()
        endif()
        add_executable(${folder}-${name} "${source}")
        target_link_libraries(${folder}-${name} PRIVATE ${clients} coax)
        target_compile_options(${folder}-${name} PRIVATE ${ARGN})
        set_target_properties(${folder}-${name} PROPERTIES OUTPUT_NAME ${name})
    endforeach()

    if(WIN32)
        return()
    endif()
    file(GLOB lists CONFIGURE_DEPENDS ${folder}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
        get_filename_component(subfolder "${list}" DIRECTORY)
        get_filename_component(name "${subfolder}" NAME)
        # Not in folder/NAME, which may be the program's own path.
        add_subdirectory("${subfolder}" "${PROJECT_BINARY_DIR}/${folder}/${name}.dir")
    endforeach()
endfunction()

# For a subfolder of examples: its C files become the program NAME, if the package is installed.
function(coax_add_example name package)
    coax_find_packages(COAX_${name} ${package})
    if(NOT COAX_${name}_FOUND)
        message(STATUS "Not building the ${name} example: it needs ${package}")
        return()
    endif()
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_executable(examples-${name} ${sources})
    target_include_directories(examples-${name} SYSTEM PRIVATE ${COAX_${name}_INCLUDE_DIRS})
    target_link_libraries(examples-${name} PRIVATE coax ${COAX_${name}_LDFLAGS})
    set_target_properties(examples-${name} PROPERTIES OUTPUT_NAME ${name})
    foreach(folder IN LISTS COAX_${name}_INCLUDE_DIRS)
        file(APPEND "${PROJECT_BINARY_DIR}/includes.rsp" "-isystem${folder}\n")
    endforeach()
endfunction()

coax_add_programs(examples)
coax_add_programs(bench -O2 -falign-functions=64)
target_compile_options(bench-echo PRIVATE -O3) # as its peers are

# So that COAX_BACKEND=libuv works for the programs that speak on sockets.
foreach(program bench-echo bench-tls-echo examples-echo examples-echo-client examples-framed
        examples-proxy examples-redis examples-sql examples-tls-cat examples-glib examples-fetch
        chat-server chat-client chat-load)
    if(TARGET ${program} AND TARGET coax-libuv)
        target_link_libraries(${program} PRIVATE coax-libuv)
    endif()
endforeach()

# What `make run` builds. Without the chat example, scripts/demo.sh says what to install.
add_custom_target(coax_demo)
add_dependencies(coax_demo coax_product)
if(TARGET chat-server)
    add_dependencies(coax_demo chat-server chat-client)
endif()
