trainyard_folder(actors USES lifecycle prediction shards
                 LINKS caf_core caf_io caf_openssl OpenSSL::SSL ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
