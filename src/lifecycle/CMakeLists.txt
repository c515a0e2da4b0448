trainyard_folder(lifecycle USES dispatch network results)
