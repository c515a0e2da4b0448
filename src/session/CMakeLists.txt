trainyard_folder(session USES actors monitors LINKS TBB::tbb)
set_source_files_properties(run.cpp PROPERTIES COMPILE_DEFINITIONS TRAINYARD_VERSION="${PROJECT_VERSION}")
