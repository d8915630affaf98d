#include "policy/review/post.h"

#include <httplib.h>

#include <thread>

namespace glovebox::policy {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostTries = 4;
constexpr std::chrono::milliseconds kFirstPause{250};
constexpr std::size_t kLargestAnswer = 1 << 20;

bool may_pass(int status) { return status == 408 || status == 409 || status == 429 || status >= 500; }

}  // namespace

Expected<std::string> post_json(const std::string& url, const std::map<std::string, std::string>& headers,
                                const std::string& body, std::chrono::seconds timeout) {
  const auto deadline = Clock::now() + timeout;
  const std::size_t path = url.find('/', url.find("://") + 3);
  std::string answer;
  httplib::Request request;
  request.method = "POST";
  request.path = url.substr(path);
  request.headers = {headers.begin(), headers.end()};
  request.headers.emplace("Content-Type", "application/json");
  request.body = body;
  request.content_receiver = [&](const char* bytes, std::size_t size, std::uint64_t /*at*/, std::uint64_t /*total*/) {
    answer.append(bytes, size);
    return answer.size() <= kLargestAnswer && Clock::now() < deadline;
  };

  for (int tries = 1;; ++tries) {
    httplib::Client client(url.substr(0, path));
    if (!client.is_valid()) return fail("its address cannot be used");
    const auto left = std::max<Clock::duration>(deadline - Clock::now(), kFirstPause);
    client.set_connection_timeout(left);
    client.set_read_timeout(left);
    client.set_write_timeout(left);
    answer.clear();
    const httplib::Result result = client.send(request);
    if (result && result->status == 200) return answer;

    const std::chrono::seconds asked(
        result ? std::clamp(std::strtol(result->get_header_value("Retry-After").c_str(), nullptr, 10), 0L, 3600L) : 0);
    const auto next = Clock::now() + std::max<Clock::duration>(asked, kFirstPause * (1 << (tries - 1)));
    if (tries == kMostTries || next >= deadline || (result && !may_pass(result->status))) {
      return result ? fail("it answered with HTTP status {}", result->status)
                    : fail("it did not answer ({})", httplib::to_string(result.error()));
    }
    std::this_thread::sleep_until(next);
  }
}

}  // namespace glovebox::policy
