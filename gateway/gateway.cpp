#include "gateway/gateway.h"

#include <httplib.h>

#include <thread>

#include "gateway/api.h"
#include "gateway/console/routes.h"

namespace glovebox::gateway {
namespace {

// A call that waits for its job keeps its thread.
constexpr std::size_t kThreads = 256;

using Explain = void (*)(Exchange&, int status, const char* code, const Scrubbed& message);

void explain_in_json(Exchange& exchange, int status, const char* code, const Scrubbed& message) {
  if (status == 401) exchange.set_header("WWW-Authenticate", "Bearer");
  exchange.reply(status, {{"error", {{"code", code}, {"message", message.bytes()}}}});
}

void dispatch(const Services& services, const Route& route, Explain explain, Exchange exchange) {
  const auto fail_with = [&](int status, const char* code, std::string_view message) {
    if (status == 429 || status == 503) exchange.set_header("Retry-After", "1");
    explain(exchange, status, code, services.redactor.scrub(message));
  };
  try {
    route.handle(exchange);
  } catch (const Refusal& refusal) {
    fail_with(refusal.status, refusal.code, refusal.what());
  } catch (const store::Unavailable& error) {
    services.log.warning("a call met an absent service", {error});
    fail_with(503, "unavailable", "the database or the broker is away; try again, with the same id");
  } catch (const std::exception& error) {
    services.log.error("a call failed", {error});
    fail_with(500, "internal", "the gateway failed, and its log has the cause");
  }
  exchange.discard_body();
}

void mount(httplib::Server& server, const Services& services, const std::vector<Route>& routes, Explain explain) {
  for (const Route& route : routes) {
    const auto with_body = [&services, route, explain](const httplib::Request& request, httplib::Response& response,
                                                       const httplib::ContentReader& reader) {
      dispatch(services, route, explain, {request, response, &reader});
    };
    if (route.method == Method::kPost) {
      server.Post(route.pattern, with_body);
    } else if (route.method == Method::kDelete) {
      server.Delete(route.pattern, with_body);
    } else {
      server.Get(route.pattern,
                 [&services, route, explain](const httplib::Request& request, httplib::Response& response) {
                   dispatch(services, route, explain, {request, response, nullptr});
                 });
    }
  }
}

// The library would read the whole body of a call that has no route.
void refuse_the_rest(httplib::Server& server, const Services& services) {
  const auto nothing = [](Exchange& /*exchange*/) {
    throw Refusal(404, "not_found", "no such route; see /v1/openapi.json");
  };
  mount(server, services,
        {{Method::kGet, ".{0,300}", nothing},
         {Method::kPost, ".{0,300}", nothing},
         {Method::kDelete, ".{0,300}", nothing}},
        explain_in_json);
  server.set_pre_routing_handler([&services](const httplib::Request& request, httplib::Response& response) {
    // It would also cut any answer to a range, with its status unchanged, and spend seconds compressing a large one.
    auto& own = const_cast<httplib::Request&>(request);
    own.ranges.clear();
    own.headers.erase("Accept-Encoding");

    const bool known = request.method == "GET" || request.method == "POST" || request.method == "DELETE";
    if (known && request.path.size() <= 300 && request.path.find_first_of("\r\n") == std::string::npos) {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    Exchange exchange(request, response, nullptr);
    explain_in_json(exchange, known ? 404 : 405, "not_found",
                    services.redactor.scrub("no such route; see /v1/openapi.json"));
    return httplib::Server::HandlerResponse::Handled;
  });
}

std::unique_ptr<httplib::Server> make_server(const Options& options) {
  std::unique_ptr<httplib::Server> server =
      options.certificate_file.empty()
          ? std::make_unique<httplib::Server>()
          : std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(), options.private_key_file.c_str());
  if (!server->is_valid()) throw Failure("--tls-cert and --tls-key must be a certificate and its private key, in PEM");
  server->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // One call a connection, so that a body which was refused unread can never be taken for the next call.
  server->set_keep_alive_max_count(1).set_keep_alive_timeout(2).set_tcp_nodelay(true).set_write_timeout(60);
  // No page has a script, so none is allowed one, whatever a job's text may have slipped into it.
  server->set_default_headers({{"Content-Security-Policy",
                                "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
                                "base-uri 'none'; frame-ancestors 'none'"},
                               {"X-Content-Type-Options", "nosniff"},
                               {"Referrer-Policy", "same-origin"},
                               {"Cache-Control", "no-store"}});
  return server;
}

// The library's own options would share the port with another process, and its backlog of 5 drops bursts.
int listen_on(httplib::Server& server, const Options& options) {
  int listener = -1;
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener = socket;
  });
  int port = options.port == 0 ? server.bind_to_any_port(options.host) : options.port;
  if (options.port != 0 && !server.bind_to_port(options.host, port)) port = -1;
  server.set_socket_options(nullptr);
  if (port < 0)
    throw Failure(
        fmt::format("cannot listen on {}, port {}; choose another with --listen", options.host, options.port));
  ::listen(listener, SOMAXCONN);
  return port;
}

}  // namespace

void serve(const Services& services, const Options& options, const std::function<void(int port)>& on_ready,
           const std::stop_token& stop) {
  Api api(services, options, stop);
  const auto server = make_server(options);
  mount(*server, services, api.routes(), explain_in_json);
  mount(*server, services, console::routes(services, options), console::explain);
  refuse_the_rest(*server, services);
  on_ready(listen_on(*server, options));

  // The library passes over a stop that comes before it has begun to listen.
  const std::jthread stopper([&](const std::stop_token& ended) {
    for (; !ended.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
      if (stop.stop_requested() && server->is_running()) return server->stop();
    }
  });
  if (!server->listen_after_bind() && !stop.stop_requested()) throw Failure("the gateway's socket failed");
}

}  // namespace glovebox::gateway
