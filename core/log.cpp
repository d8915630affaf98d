#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

#include "core/clock.h"

namespace glovebox {

Logger::Logger(const Redactor& redactor, LogLevel level)
    : redactor_(redactor),
      level_(level),
      sink_(std::make_shared<spdlog::logger>("glovebox", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  sink_->set_pattern("%v");
}

void Logger::write(LogLevel level, Literal event, Fields fields) const {
  if (level < level_) return;
  nlohmann::ordered_json line = {{"time", rfc3339(now_us())}, {"level", name_of(level)}, {"event", event.text}};
  for (const LogField& field : fields) {
    if (field.key_ != nullptr) {
      line["agent_id"] = field.key_->agent_id;
      line["id"] = field.key_->id;
    } else if (field.error_ != nullptr) {
      line["error"] = redactor_.scrub(field.error_->what()).bytes();
    } else {
      std::visit([&](const auto& value) { line[field.name_] = value; }, field.value_);
    }
  }
  const std::string text = line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  sink_->log(spdlog::level::info, spdlog::string_view_t(text));
}

}  // namespace glovebox
