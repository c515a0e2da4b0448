trainyard_folder(core LINKS csv absl::strings nlohmann_json::nlohmann_json)
target_link_libraries(trainyard_core PUBLIC fmt::fmt)

# Every folder uses core, and so reaches the public headers.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/trainyard ${PROJECT_BINARY_DIR}/include/core/src/trainyard SYMBOLIC)
