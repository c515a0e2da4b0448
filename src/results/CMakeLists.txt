trainyard_folder(results USES workload LINKS nlohmann_json::nlohmann_json)
