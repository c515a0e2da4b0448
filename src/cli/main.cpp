#include "trainyard/main.hpp"

int main(int argc, char** argv) {
  return trainyard::main(argc, argv);
}
