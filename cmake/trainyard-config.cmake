# Read by find_package(trainyard). It gives the target trainyard::trainyard.
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/trainyard-targets.cmake)
