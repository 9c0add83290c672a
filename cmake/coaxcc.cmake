# The target coaxcc, which always builds for the machine that runs the build.

if(CMAKE_CROSSCOMPILING)
    include(ExternalProject)
    set(COAX_HOST_CC cc CACHE STRING "The compiler that builds coaxcc in a cross build")
    set(host_build "${PROJECT_BINARY_DIR}/host")
    ExternalProject_Add(coaxcc
        SOURCE_DIR "${PROJECT_SOURCE_DIR}"
        BINARY_DIR "${host_build}"
        # The empty values keep the target's settings in the environment from applying.
        CMAKE_ARGS "-DCMAKE_C_COMPILER=${COAX_HOST_CC}" -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_FLAGS=
            -DCMAKE_EXE_LINKER_FLAGS= -DCOAX_BUILD_PROGRAMS=OFF -DCOAX_BUILD_TESTS=OFF
            "-DCOAX_TARGET_LINK_LINE=${COAX_LINK_LINE}"
        BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target coaxcc
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${host_build}/bin/coaxcc" "${COAXCC}"
        BUILD_ALWAYS ON
        BUILD_BYPRODUCTS "${COAXCC}"
        INSTALL_COMMAND "")
    return()
endif()

if(NOT DEFINED COAX_TARGET_LINK_LINE)
    set(COAX_TARGET_LINK_LINE "${COAX_LINK_LINE}")
endif()

file(GLOB COAX_TRANSLATOR_SOURCES CONFIGURE_DEPENDS src/translator/*.c)
file(GLOB driver_sources CONFIGURE_DEPENDS src/translator/driver/*.c)

add_executable(coaxcc ${COAX_TRANSLATOR_SOURCES} ${driver_sources})
target_include_directories(coaxcc PRIVATE src)
target_link_libraries(coaxcc PRIVATE -lpthread)
set(definitions
    "COAX_VERSION=\"${PROJECT_VERSION}\"" "COAX_LINK_FLAGS=\"${COAX_TARGET_LINK_LINE}\"")
set_source_files_properties(${driver_sources} PROPERTIES COMPILE_DEFINITIONS "${definitions}")
# The generator expression keeps multi-configuration generators from adding a folder.
set_target_properties(coaxcc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")

# For scripts/lint.py, one to a line.
list(APPEND definitions ${COAX_DEFINITIONS})
list(JOIN definitions "\n" definitions)
file(WRITE "${PROJECT_BINARY_DIR}/definitions.txt" "${definitions}\n")
