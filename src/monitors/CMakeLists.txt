trainyard_folder(monitors USES results
                 LINKS spdlog::spdlog nlohmann_json::nlohmann_json ZLIB::ZLIB isal Threads::Threads)
trainyard_embed(trainyard_monitors tracker_bridge metrics/tracker_bridge.py)
