trainyard_folder(prediction USES lifecycle LINKS TBB::tbb)
