trainyard_tests(shards USES shards)
