// Figures wait in the job's home until it has ended, so that it neither sees them in its folder nor writes over them.
// The job could have put anything there. Entries are only renamed, and `collect_outputs` then treats them as its own.
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "executor/job_folder.h"

namespace glovebox::executor {
namespace {

// As in executor/python/glovebox_figures.py.
constexpr const char* kWaitingFigures = ".figures";
constexpr int kMostFigures = 50;

Fd open_folder(int parent, const char* name) {
  return Fd(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

void gather_figures(int disk, int folder) {
  // The job cannot replace this entry, only change its mode.
  if (::fchmodat(disk, kJobHomeOnDisk, S_IRWXU, 0) != 0) throw_errno("cannot open the job's home");
  const Fd figures = open_folder(open_folder(disk, kJobHomeOnDisk).get(), kWaitingFigures);
  if (!figures) return;
  ::fchmod(folder, S_IRWXU);

  int number = 0;
  for (int figure = 1; figure <= kMostFigures; ++figure) {
    const std::string waiting = fmt::format("{}.png", figure);
    const auto move_to = [&](int free) {
      const std::string name = fmt::format("figure-{}.png", free);
      return ::renameat2(figures.get(), waiting.c_str(), folder, name.c_str(), RENAME_NOREPLACE) == 0;
    };
    while (!move_to(++number)) {
      if (errno != EEXIST) return;
    }
  }
}

}  // namespace glovebox::executor
