# Most of a source's compile time goes to headers and templates that its neighbours need too, so they share that work.
option(TRAINYARD_UNITY "Compile a folder's sources in batches" ON)
set(TRAINYARD_UNBATCHED "" CACHE STRING "Folders being edited, such as actors;network, to compile source by source")
option(TRAINYARD_PRECOMPILE "Precompile the headers that most sources include" ON)

# With its default settings, ccache stores nothing that was compiled with a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(TRAINYARD_PRECOMPILE OFF)
endif()

# Precompiles the standard headers and HEADERS, of the libraries LINKS, with the current folder's options.
# No header of trainyard's belongs here: every folder would see it, whatever it USES.
function(trainyard_precompile name)
  if(NOT TRAINYARD_PRECOMPILE)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 more "" "" "HEADERS;LINKS")
  set(headers algorithm array atomic bit chrono cmath cstdint deque filesystem fstream functional map memory mutex
              numeric optional set span string string_view thread tuple unordered_map utility variant vector
              fmt/core.h ${more_HEADERS})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt ${more_LINKS})
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()

# Compiles `target` with the precompiled `headers`, in even batches of at most `batch` sources, or 24 if that is empty.
# The sources that follow are compiled alone, and without those headers.
function(trainyard_quick_build target headers batch)
  if(TRAINYARD_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endif()
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  if(NOT batch)
    set(batch 24)
  endif()
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(TRAINYARD_UNITY AND batch GREATER 1 AND NOT folder IN_LIST TRAINYARD_UNBATCHED)
    get_target_property(sources ${target} SOURCES)
    list(LENGTH sources count)
    math(EXPR batches "(${count} + ${batch} - 1) / ${batch}")
    math(EXPR batch "(${count} + ${batches} - 1) / ${batches}")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch})
    # GCC takes a source in a batch for a header, in which a class should not hold a type of an unnamed namespace.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()
