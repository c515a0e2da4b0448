trainyard_folder(import USES training LINKS ZLIB::ZLIB nlohmann_json::nlohmann_json absl::strings)
