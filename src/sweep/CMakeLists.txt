trainyard_folder(sweep COLD USES session transformer
                 LINKS absl::strings Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto TBB::tbb)
