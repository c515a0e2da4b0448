trainyard_folder(shards USES network results LINKS Threads::Threads)
