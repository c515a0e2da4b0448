trainyard_folder(cli USES import report session sweep LINKS CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
# These run once, and their libraries take long to optimise.
set_source_files_properties(command_line.cpp json_schema.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(trainyard main.cpp)
target_link_libraries(trainyard PRIVATE trainyard_library)
