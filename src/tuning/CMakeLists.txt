trainyard_folder(tuning COLD USES session transformer ALONE robust_fit.cpp LINKS Boost::headers TBB::tbb)
