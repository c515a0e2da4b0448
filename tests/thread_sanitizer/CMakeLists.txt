# Only tools/sanitize builds it. Every process of the tests loads it, so it is not instrumented itself.
add_library(thread_hints MODULE EXCLUDE_FROM_ALL hints.cpp)
target_compile_options(thread_hints PRIVATE -fno-sanitize=all)
set_target_properties(thread_hints PROPERTIES LINK_OPTIONS "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
