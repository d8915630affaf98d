// The launcher alone, without the worker's libraries. It is built into the worker, and run from memory.
#include "executor/namespace_backend.h"

int main(int argc, char** argv) { return glovebox::executor::run_launcher_if_asked(argc, argv).value_or(2); }
