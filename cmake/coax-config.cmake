# find_package(coax) gives the target coax::coax, and coax::NAME for each client that was built.
# Whatever links one is compiled through coaxcc.

get_filename_component(COAXCC "${CMAKE_CURRENT_LIST_DIR}/../../../bin/coaxcc" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/coax-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/coax-translate.cmake")
