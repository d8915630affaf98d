#include <gmock/gmock.h>

#include "executor/namespace_backend.h"
#include "tests/executor/worker_process.h"

int main(int argc, char** argv) {
  if (const auto code = glovebox::executor::run_launcher_if_asked(argc, argv)) return *code;
  if (const auto code = glovebox::executor::run_worker_if_asked(argc, argv)) return *code;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
