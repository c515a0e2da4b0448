# shard_process.cpp has a `refused` and a `failed` of its own.
trainyard_folder(actors USES lifecycle network ALONE nodes/shard_process.cpp
                 LINKS caf_core caf_io caf_openssl OpenSSL::SSL ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
