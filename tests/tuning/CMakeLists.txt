trainyard_tests(tuning USES tuning)
