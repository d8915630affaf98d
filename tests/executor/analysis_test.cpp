// Data-analysis libraries work under the default limits, and their figures come back.
#include "tests/executor/harness.h"

namespace glovebox::executor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A busy host may be slow, which is not what these test.
constexpr Limits kPatient{.wall_ms = 120'000};

Ran plot(const std::string& code) { return python("import matplotlib.pyplot as plt\n" + code, kPatient); }

std::vector<std::string> paths_of(const Ran& ran) {
  std::vector<std::string> paths;
  paths.reserve(ran.files.size());
  for (const OutputFile& file : ran.files) paths.push_back(file.path);
  return paths;
}

// Decodes the image, checking its checksums.
std::string describe_image(const OutputFile& image) {
  const std::vector<InputFile> files = {{"image", image.content}};
  return output_of(run({.language = "python",
                        .code = "from PIL import Image\nImage.open('image').verify()\ni = Image.open('image')\n"
                                "print(i.format, *i.size, 'blank' if len(set(i.getdata())) == 1 else 'drawn')",
                        .files = files,
                        .limits = kPatient}));
}

TEST(Analysis, TheWholeStackWorks) {
  const Ran ran = plot(R"(
import numpy as np, pandas as pd, seaborn as sns
from scipy import optimize, stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
data = pd.DataFrame({"x": np.arange(20.0)}).assign(y=lambda d: 2 * d.x + 1)
print(round(stats.linregress(data.x, data.y).slope), round(LinearRegression().fit(data[["x"]], data.y).intercept_))
print(round(optimize.brentq(lambda x: x - 3, 0, 9)), RandomForestRegressor(4, n_jobs=2).fit(data[["x"]], data.y).n_outputs_)
sns.scatterplot(data=data, x="x", y="y")
)");
  EXPECT_EQ(output_of(ran), "2 1\n3 1\n");
  EXPECT_EQ(ran.err, "");
  EXPECT_THAT(paths_of(ran), ElementsAre("figure-1.png"));
}

TEST(Analysis, TheFontCacheIsWarmAndWritable) {
  const std::string check = R"(
import glob, os
cache, = glob.glob(os.path.expanduser("~/.cache/matplotlib/fontlist*"))
print(os.access(cache, os.W_OK))
)";
  EXPECT_EQ(output_of(python(check + "import matplotlib", kPatient)), "True\n");
  EXPECT_EQ(output_of(python(check + "import pandas; pandas.Series([1]).plot()", kPatient)), "True\n");
}

TEST(Figures, APlotIsAValidPngWhileTheHostIsOutOfReach) {
  const LoopbackListener listener;
  const TemporaryFolder host;
  const Ran ran = plot(fmt::format(R"(
import socket
for attempt in lambda: socket.create_connection(("127.0.0.1", {})), lambda: open("{}"):
    try: attempt()
    except OSError as error: print(type(error).__name__)
plt.plot([1, 3, 2]); plt.show()
)",
                                   listener.port(), host.write("marker", "secret")));
  EXPECT_EQ(output_of(ran), "ConnectionRefusedError\nFileNotFoundError\n");
  EXPECT_EQ(ran.err, "");
  EXPECT_FALSE(listener.was_reached());
  ASSERT_THAT(paths_of(ran), ElementsAre("figure-1.png"));
  EXPECT_EQ(describe_image(ran.files[0]), "PNG 640 480 drawn\n");
}

TEST(Figures, EachStateThatIsShownOrLeftOpenComesBackOnce) {
  const Ran ran = plot(R"(
import matplotlib, os
matplotlib.use("Agg")
shown = plt.figure(figsize=(1, 1)); shown.show(); plt.close(shown)
plt.close(plt.figure(figsize=(9, 9)))
plt.figure(figsize=(2, 1)); plt.show(); plt.show()
plt.plot([1, 2]); plt.show(); plt.savefig("/tmp/own.png")
plt.figure(figsize=(3, 1))
print(plt.get_fignums(), os.listdir())
)");
  EXPECT_EQ(output_of(ran), "[1, 2] ['main.py']\n");
  EXPECT_EQ(ran.err, "");
  std::vector<std::string> images;
  images.reserve(ran.files.size());
  for (const OutputFile& file : ran.files) images.push_back(describe_image(file));
  EXPECT_THAT(images,
              ElementsAre("PNG 100 100 blank\n", "PNG 200 100 blank\n", "PNG 200 100 drawn\n", "PNG 300 100 blank\n"));
}

TEST(Figures, TheJobsOwnFilesKeepTheirNames) {
  const Ran ran = plot("plt.figure(); plt.show(); open('figure-1.png', 'w').write('own')");
  ASSERT_THAT(paths_of(ran), ElementsAre("figure-1.png", "figure-2.png"));
  EXPECT_EQ(ran.files[0].content, "own");
}

TEST(Figures, TheyComeBackWithoutTouchingTheJobsMocks) {
  const Ran ran = plot(R"(
from unittest.mock import patch
plt.figure(figsize=(1, 1))
mocks = [patch(name).start() for name in ("builtins.open", "os.makedirs", "matplotlib.figure.Figure.savefig")]
patch("os.path.exists", return_value=True).start()
plt.show()
print([mock.call_count for mock in mocks])
)");
  EXPECT_EQ(output_of(ran), "[0, 0, 0]\n");
  EXPECT_EQ(describe_image(ran.files.at(0)), "PNG 100 100 blank\n");
}

TEST(Figures, TheyComeBackFromAJobThatFailsOrIsKilled) {
  const Ran failed = plot("plt.figure(); exit(3)");
  EXPECT_EQ(failed.exit_code, 3);
  EXPECT_THAT(paths_of(failed), ElementsAre("figure-1.png"));
  EXPECT_THAT(paths_of(plot("import os; plt.figure(); plt.show(); os.kill(os.getpid(), 9)")),
              ElementsAre("figure-1.png"));
}

TEST(Figures, ThosePastTheCapAreAnnounced) {
  const Ran ran = plot("for _ in range(53): plt.figure(figsize=(0.1, 0.1)); plt.show(); plt.close()");
  output_of(ran);
  EXPECT_EQ(ran.files.size(), 50);
  EXPECT_EQ(ran.err, "glovebox: only the first 50 figures are returned. Save others with savefig().\n");
}

TEST(Figures, OneThatCannotBeDrawnIsAnnouncedAndTheJobIsStillOk) {
  const Ran ran = plot(R"(plt.title(r"$\nonsense$"); plt.show(); print("went on"))");
  EXPECT_EQ(output_of(ran), "went on\n");
  EXPECT_THAT(ran.err, HasSubstr("a figure is not returned: ValueError"));
  EXPECT_THAT(ran.files, IsEmpty());
}

TEST(Figures, PythonStartedByAnotherProgramReturnsThemToo) {
  EXPECT_THAT(paths_of(bash("python3 -c 'import matplotlib.pyplot as p; p.figure()'", kPatient)),
              ElementsAre("figure-1.png"));
}

TEST(Figures, LinksLeftWhereTheyWaitAreNotFollowed) {
  const TemporaryFolder host;
  const std::string marker = host.write("1.png", "secret");
  EXPECT_THAT(bash(fmt::format("ln -s {} ~/.figures", host.path().string())).files, IsEmpty());
  const Ran ran = bash(fmt::format("mkdir ~/.figures; ln -s {} ~/.figures/1.png", marker));
  EXPECT_EQ(ran.files.at(0).withheld, "It is a symbolic link.");
}

}  // namespace
}  // namespace glovebox::executor
