# The target coaxcc, which is always for the machine that runs the build.

# What coaxcc links after libcoax.a. Being here and not in coaxcc, one build of that serves any target.
file(REMOVE_RECURSE "${PROJECT_BINARY_DIR}/lib/coax")
file(WRITE "${PROJECT_BINARY_DIR}/lib/coax/runtime.flags" "${COAX_LINK_LINE}\n")

file(GLOB COAX_TRANSLATOR_SOURCES CONFIGURE_DEPENDS src/translator/*.c)
set(version "COAX_VERSION=\"${PROJECT_VERSION}\"")

# SYSTEM is a folder of src/translator/driver.
function(coax_add_driver target system)
    file(GLOB sources CONFIGURE_DEPENDS src/translator/driver/*.c src/translator/driver/${system}/*.c)
    add_executable(${target} ${COAX_TRANSLATOR_SOURCES} ${sources})
    target_include_directories(${target} PRIVATE src)
    target_link_libraries(${target} PRIVATE ${ARGN})
    set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS "${version}")
    # The generator expression keeps multi-configuration generators from adding a folder.
    set_target_properties(${target} PROPERTIES OUTPUT_NAME coaxcc
        RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
endfunction()

set(COAX_HOST_CC cc CACHE STRING "The compiler that builds coaxcc in a cross build")
set(COAX_HOST_COAXCC "" CACHE FILEPATH "A coaxcc of these sources, for a cross build to copy instead")

if(NOT CMAKE_CROSSCOMPILING)
    coax_add_driver(coaxcc posix -lpthread)
elseif(COAX_HOST_COAXCC)
    add_custom_target(coaxcc BYPRODUCTS "${COAXCC}"
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${COAX_HOST_COAXCC}" "${COAXCC}")
else()
    include(ExternalProject)
    set(host_build "${PROJECT_BINARY_DIR}/host")
    ExternalProject_Add(coaxcc
        SOURCE_DIR "${PROJECT_SOURCE_DIR}"
        BINARY_DIR "${host_build}"
        # The empty values keep the target's settings in the environment from applying.
        CMAKE_ARGS "-DCMAKE_C_COMPILER=${COAX_HOST_CC}" -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_FLAGS=
            -DCMAKE_EXE_LINKER_FLAGS= -DCOAX_BUILD_PROGRAMS=OFF -DCOAX_BUILD_TESTS=OFF
        BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target coaxcc
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${host_build}/bin/coaxcc" "${COAXCC}"
        BUILD_ALWAYS ON
        BUILD_BYPRODUCTS "${COAXCC}"
        INSTALL_COMMAND "")
endif()

if(WIN32)
    coax_add_driver(coaxcc-windows windows -static)
    target_sources(coaxcc-windows PRIVATE src/windows/memmem.c)
    target_compile_options(coaxcc-windows PRIVATE ${COAX_LIBRARY_OPTIONS})
endif()

# For scripts/lint.py, one to a line.
string(JOIN "\n" definitions "${version}" ${COAX_DEFINITIONS})
file(WRITE "${PROJECT_BINARY_DIR}/definitions.txt" "${definitions}\n")
