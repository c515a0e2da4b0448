trainyard_tests(engine USES actors)
# Its threads meet in every window, which takes a hundred times as long beside another test.
set_tests_properties(engine PROPERTIES RUN_SERIAL ON)
