trainyard_folder(import USES training LINKS isal ZLIB::ZLIB nlohmann_json::nlohmann_json absl::strings)
