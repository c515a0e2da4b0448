trainyard_tests(nodes USES actors LINKS caf_core)
target_sources(test_nodes PRIVATE ../engine/random_experiment.cpp ../engine/rig.cpp)
