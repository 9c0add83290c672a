# find_package(coax) gives the target coax::coax. Whatever links it is compiled through coaxcc.

get_filename_component(COAXCC "${CMAKE_CURRENT_LIST_DIR}/../../../bin/coaxcc" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/coax-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/coax-translate.cmake")
