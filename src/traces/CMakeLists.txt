trainyard_folder(traces USES core LINKS absl::strings absl::time nlohmann_json::nlohmann_json)
