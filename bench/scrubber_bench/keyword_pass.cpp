// The floor for a scanner: reads a file, and has Hyperscan count the stock rules' keywords in it.
// Prints the hits and the seconds spent in Hyperscan alone, as JSON.
#include <hs.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <memory>
#include <vector>

#include "core/error.h"
#include "scrubber/rules/stock.h"

namespace {

using glovebox::Failure;

int count_hit(unsigned /*id*/, unsigned long long /*from*/, unsigned long long /*to*/, unsigned /*flags*/, void* hits) {
  ++*static_cast<std::size_t*>(hits);
  return 0;
}

void require(hs_error_t code) {
  if (code != HS_SUCCESS) throw Failure(fmt::format("Hyperscan failed with error {}", code));
}

void pass_over(const char* path) {
  const std::string serialized = glovebox::scrubber::stock_catalog().index().serialize();
  // The CPU's features come first, up to a colon.
  const std::string_view bytes = std::string_view(serialized).substr(serialized.find(':') + 1);
  hs_database_t* database = nullptr;
  require(hs_deserialize_database(bytes.data(), bytes.size(), &database));
  const std::unique_ptr<hs_database_t, decltype(&hs_free_database)> database_owner(database, hs_free_database);
  hs_scratch_t* scratch = nullptr;
  require(hs_alloc_scratch(database, &scratch));
  const std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)> scratch_owner(scratch, hs_free_scratch);

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "rb"), std::fclose);
  if (!file) throw Failure(fmt::format("cannot open {}", path));
  // Small enough to stay in the cache. The few keywords that a block's end cuts make no difference to the time.
  std::vector<char> block(std::size_t{256} << 10);
  std::size_t hits = 0;
  std::chrono::duration<double> scanning{};
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) throw Failure(fmt::format("cannot read {}", path));
    const auto start = std::chrono::steady_clock::now();
    require(hs_scan(database, block.data(), static_cast<unsigned>(size), 0, scratch, count_hit, &hits));
    scanning += std::chrono::steady_clock::now() - start;
  }
  fmt::print("{{\"hits\": {}, \"seconds\": {}}}\n", hits, scanning.count());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw Failure("usage: scrubber_keyword_pass FILE");
    pass_over(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
