trainyard_folder(sweep COLD USES session transformer ALONE interval.cpp
                 LINKS absl::strings Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto TBB::tbb)
# At -O1, Boost.Math's start-up code overflows under Valgrind, whose long double is only a double.
set_source_files_properties(interval.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
