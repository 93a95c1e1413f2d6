#include "waypost/server/gateway.h"

#include <event2/event.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/warnings/warnings.h"
#include "waypost/base/log/log.h"
#include "waypost/cache/cache.h"
#include "waypost/server/environment.h"
#include "waypost/server/overload/resources.h"
#include "waypost/server/upgrade/inheritance.h"

namespace waypost::server {
namespace {

constexpr Duration kDrainCheckInterval = std::chrono::milliseconds(10);
constexpr Duration kManagedDelay = std::chrono::milliseconds(50);

telemetry::AccessLogOptions access_log_options(const config::LogSettings& settings) {
  using telemetry::LogDestination;
  telemetry::AccessLogOptions options{.path = settings.access_path};
  if (settings.access == config::AccessLog::kStdout) options.destination = LogDestination::kStdout;
  if (settings.access == config::AccessLog::kFile) options.destination = LogDestination::kFile;
  if (settings.format)
    options.format = settings.format == config::LogFormat::kJson ? telemetry::LogFormat::kJson
                                                                 : telemetry::LogFormat::kText;
  return options;
}

// `how` is SIG_BLOCK or SIG_UNBLOCK. Threads that start meanwhile keep the mask.
void mask_signals(int how, std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(how, &set, nullptr);
}

// Leaves the child for the service manager to reap, which is how that learns of its end.
bool has_child_failed(pid_t child) {
  siginfo_t end{};
  if (waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
  return end.si_pid == child && (end.si_code != CLD_EXITED || end.si_status != 0);
}

}  // namespace

bool Gateway::run(const TableSource& source, const config::PluginTypes& filter_types) {
  fit_malloc_to_address_space();
  // Until their handlers are in place, these would end the process.
  mask_signals(SIG_BLOCK, {SIGHUP, SIGUSR1, SIGUSR2});
  Inheritance inheritance = Inheritance::from_environment();
  Handover handover = Handover::inherit();
  start_log_thread();
  event_set_log_callback([](int /*severity*/, const char* message) { log_warning(message); });
  const auto read_at = std::chrono::system_clock::now();
  config::LoadResult loaded = source();
  log_lines(config::render(loaded.diagnostics));
  if (!loaded.settings) return false;
  log_lines(config::render(analysis::find_guard_warnings(*loaded.settings)));

  mask_signals(SIG_BLOCK, {SIGTERM, SIGINT});
  Gateway gateway(loaded.settings->server.workers.value_or(usable_cpus()),
                  inheritance.take_listeners());
  gateway.handover_ = std::move(handover);
  if (const std::optional<Error> error =
          gateway.start(source, filter_types, std::move(loaded.settings), read_at)) {
    log_error(error->message);
    return false;
  }
  inheritance.report_ready();
  gateway.service_manager_.ready();
  // Parsing takes far more memory than the table keeps.
  malloc_trim(0);
  gateway.loop_.run();
  return true;
}

Gateway::Gateway(size_t workers, Listeners inherited)
    : metrics_(workers, WAYPOST_VERSION),
      acme_([this] { loop_.post([this] { managed_timer_.expire_after(kManagedDelay); }); }),
      state_{registry_, metrics_, workers, acme_.challenges()},
      access_log_(workers, metrics_),
      discovery_(loop_, registry_, metrics_, workers,
                 [this] { workers_.refresh(discovery_.clusters()); }),
      workers_(workers, loop_, access_log_),
      listeners_(std::move(inherited)),
      admin_routes_({loop_, metrics_, access_log_.recent(), discovery_, managed_, reloader_,
                     [this] {
                       return (!is_stopping_ || successor_) &&
                              (reloader_->is_synced() || !spare_.empty());
                     }}),
      admin_(loop_, admin_routes_.list(), [this] { workers_.make_room(); }),
      upgrade_(loop_, std::bind_front(&Gateway::on_taken_over, this)),
      drain_delay_timer_(loop_, bind<&Gateway::close_listeners>(this)),
      drain_check_timer_(loop_, bind<&Gateway::check_drained>(this)) {}

std::optional<Error> Gateway::start(const TableSource& source,
                                    const config::PluginTypes& filter_types,
                                    std::shared_ptr<const config::Settings> settings,
                                    net::FileWatcher::SystemTime read_at) {
  const Listeners inherited = listeners_;
  // The cluster is first called once the table is live, when a fault would no longer end the start.
  if (kubernetes::is_needed(*settings)) {
    if (const auto access = kubernetes::read_access(settings->kubernetes.kubeconfig); !access)
      return access.error();
  }
  discovery_.restore_state(environment_value(kUpstreamStateVariable.data()));
  handover_.restore(*settings);
  if (const std::optional<Error> error = acme_.preload(*settings)) {
    // In an upgrade, the old process has them, and goes on if this one fails.
    if (!inherited.own().empty()) return error;
    log_warning(error->message);
  }
  managed_ = acme_.standings();
  const auto table = std::make_shared<const pipeline::RouteTable>(settings, state_);
  if (auto error = install(table, [this] { loop_.stop(); })) return error;
  loop_.run();

  reloader_.emplace(loop_, source, filter_types, state_, reload_hooks(), std::move(settings), table,
                    read_at);
  if (!reloader_->is_synced()) spare_ = inherited.own();
  // The predecessor serves on until this process can do all that it does.
  if (!spare_.empty()) loop_.run();
  // Not before, since the predecessor goes on if this process fails. The files of the sockets that
  // the table has dropped go now.
  inherited.set_owns_socket_files(true);
  watch_signals();
  log_info("serving " + analysis::counted(reloader_->live()->settings().route_count(), "route") +
           " with " + analysis::counted(state_.workers, "worker"));
  return std::nullopt;
}

Reloader::Hooks Gateway::reload_hooks() {
  return {
      .install = std::bind_front(&Gateway::install, this),
      .unbound = [this] { return listeners_.unbound; },
      .on_refused = [this] { renew_certificates(); },
      .on_endpoints = std::bind_front(&upstream::ServiceDirectory::apply, &discovery_.services()),
      .on_synced =
          [this] {
            if (!std::exchange(spare_, {}).empty()) loop_.stop();
          }};
}

std::optional<Error> Gateway::install(const Reloader::TablePointer& table,
                                      std::function<void()> on_live) {
  const config::Settings& settings = table->settings();
  Listeners current = listeners_;
  std::ranges::copy_if(spare_, std::back_inserter(current.traffic),
                       [own = current.own()](const Listener& spare) {
                         return std::ranges::count(own, spare.socket, &Listener::socket) == 0;
                       });
  Result<Listeners> listeners = bind_listeners(settings, current, metrics_, acme_.challenges());
  if (!listeners) return listeners.error();
  Result<telemetry::AccessLog::Output> log =
      telemetry::AccessLog::open(access_log_options(settings.log));
  if (!log) return log.error();

  // Nothing can fail from here on.
  std::exchange(handover_, {}).restore(*table, *listeners);
  announce(*listeners);
  listeners_ = std::move(*listeners);
  hand_out_managed_certificates();
  memory_.set_limit(settings.limits.memory);
  access_log_.apply(std::move(*log));
  discovery_.follow(table->clusters(), settings.name_servers);
  admin_routes_.follow(table);
  workers_.publish(table, listeners_.traffic,
                   [this, &settings, &caches = table->caches(), on_live = std::move(on_live)] {
                     admin_.configure(listeners_.admin_sockets(), settings.admin);
                     metrics_.set_table(settings.route_count(),
                                        fmt::format("{:016x}", settings.hash));
                     follow_caches(caches);
                     acme_.follow(settings);
                     take_managed_certificates();
                     on_live();
                   });
  return std::nullopt;
}

// A long request may keep an old cache alive, but not its content.
void Gateway::follow_caches(const pipeline::Caches& next) {
  for (const auto& old : std::exchange(caches_, next)) {
    if (std::ranges::count(next, old) == 0) old->store().shed(1);
  }
  for (const auto& cache : next) cache->stats().size = static_cast<int64_t>(cache->store().size());
}

void Gateway::shrink_caches() {
  constexpr double kStep = 0.25;
  for (const auto& cache : caches_) cache->store().shed(kStep);
}

void Gateway::take_managed_certificates() {
  managed_ = acme_.standings();
  hand_out_managed_certificates();
  publish_expiry_times();
}

void Gateway::hand_out_managed_certificates() {
  for (const Listener& listener : listeners_.traffic) {
    if (listener.tls) listener.tls->take_managed(managed_);
  }
}

// A fault in the table must not let a certificate run out.
void Gateway::renew_certificates() {
  for (const Listener& listener : listeners_.traffic) {
    if (listener.tls) listener.tls->renew();
  }
  discovery_.renew_certificates();
  publish_expiry_times();
}

void Gateway::publish_expiry_times() {
  std::map<std::string, WallTime> times;
  const auto add = [&times](const config::CertificateFiles& files) {
    times[files.cert_path] = files.certificate.expiry();
  };
  for (const auto& cluster : discovery_.clusters()) {
    if (const auto& files = discovery_.tls_of(cluster->settings()).certificate) add(*files);
  }
  for (const Listener& listener : listeners_.traffic) {
    if (listener.tls) std::ranges::for_each(listener.tls->certificates(), add);
  }
  telemetry::ManagedCertificates managed;
  for (const auto& [host, standing] : managed_) {
    if (standing.certificate) times["acme:" + host] = standing.certificate->expiry();
    managed[host] = {standing.renews_at, standing.failures, standing.error};
  }
  metrics_.set_certificate_expiry_times(std::move(times));
  metrics_.set_managed_certificates(std::move(managed));
}

void Gateway::announce(const Listeners& next) const {
  // At the start, the current listeners are inherited ones, which are news too.
  const Listeners known = reloader_ ? listeners_ : Listeners();
  const auto has = [](const std::vector<Listener>& list, const Listener& listener) {
    return std::ranges::count(list, listener.socket, &Listener::socket) > 0;
  };
  for (const Listener& listener : next.traffic) {
    if (has(known.traffic, listener)) continue;
    log_info(fmt::format("listening on {} ({})", listener.socket->address().to_string(),
                         listener.settings.name));
  }
  for (const Listener& listener : next.admin) {
    if (!has(known.admin, listener)) log_info("admin on " + listener.socket->address().to_string());
  }
  for (const auto& [name, cause] : next.unbound) {
    if (!known.unbound.contains(name)) log_error(fmt::format("{} ({})", cause, name));
  }
  for (const Listener& listener : next.activated) {
    if (has(next.traffic, listener) || has(next.admin, listener)) continue;
    log_warning("no listener has the name or address of the activated socket " +
                listener.socket->address().to_string());
  }
}

void Gateway::watch_signals() {
  const auto on = [this](int signal, Callback<short> handler) {
    signals_.emplace_back(loop_, handler).start(signal, EV_SIGNAL);
  };
  on(SIGHUP, bind<&Gateway::on_reload_signal>(this));
  on(SIGUSR1, bind<&Gateway::on_reopen_signal>(this));
  on(SIGTERM, bind<&Gateway::on_stop_signal>(this));
  on(SIGINT, bind<&Gateway::on_stop_signal>(this));
  on(SIGUSR2, bind<&Gateway::on_upgrade_signal>(this));
  mask_signals(SIG_UNBLOCK, {SIGHUP, SIGUSR1, SIGUSR2, SIGTERM, SIGINT});
}

void Gateway::on_reload_signal(short /*events*/) { reloader_->reload(); }

void Gateway::on_reopen_signal(short /*events*/) {
  if (const std::optional<Error> error = access_log_.reopen()) log_error(error->message);
}

void Gateway::on_upgrade_signal(short /*events*/) {
  if (is_stopping_) return log_warning("no upgrade: the gateway is shutting down");
  upgrade_.start(listeners_, discovery_.save_state(), Handover(*reloader_->live(), listeners_));
}

// The sockets never close, so there is nothing for a load balancer to notice and no delay.
void Gateway::on_taken_over(pid_t successor) {
  is_stopping_ = true;
  successor_ = successor;
  reloader_->note_stopping();
  service_manager_.hand_over_to(successor);
  listeners_.set_owns_socket_files(false);
  close_listeners();
}

void Gateway::on_stop_signal(short /*events*/) {
  if (std::exchange(was_told_to_stop_, true)) {
    log_info("stopping at once");
    return workers_.abort([this] { loop_.stop(); });
  }
  log_info("draining");
  if (std::exchange(is_stopping_, true)) return limit_drain_to_drain_timeout();
  upgrade_.cancel();
  reloader_->note_stopping();
  service_manager_.stopping();
  drain_delay_timer_.expire_after(reloader_->live()->settings().server.drain_delay);
}

void Gateway::close_listeners() {
  reloader_->stop([this] {
    if (successor_) admin_.configure({}, std::nullopt);
    acme_.stop();
    listeners_ = {};
    workers_.publish(reloader_->live(), {}, [this] { check_drained(); });
    const config::ServerSettings& server = reloader_->live()->settings().server;
    if (successor_) {
      // The service goes on, so nothing is waiting for this process to end.
      const Duration patience = std::min(server.drain_timeout, server.upgrade_timeout);
      admin_deadline_ = deadline_after(loop_.now(), patience);
      limit_drain("upgrade_timeout", server.upgrade_timeout);
      workers_.end_streams_within(patience, patience);
    } else {
      limit_drain_to_drain_timeout();
      workers_.end_streams_within(server.drain_timeout);
    }
  });
}

void Gateway::limit_drain_to_drain_timeout() {
  limit_drain("drain_timeout", reloader_->live()->settings().server.drain_timeout);
}

void Gateway::limit_drain(std::string_view key, Duration timeout) {
  const Instant deadline = deadline_after(loop_.now(), timeout);
  if (deadline >= drain_deadline_) return;
  drain_deadline_ = deadline;
  drain_deadline_key_ = key;
}

void Gateway::check_drained() {
  const size_t open = workers_.connection_count();
  // A probe that this process accepted before its successor took over is still owed an answer.
  const bool is_busy =
      open > 0 || (successor_ && admin_.has_connections() && loop_.now() < admin_deadline_);
  // systemd does not see the end of a process that is not its child, and so would restart nothing.
  const bool hides_failure =
      successor_ && service_manager_.is_present() && has_child_failed(*successor_);
  if (is_busy && !hides_failure && loop_.now() < drain_deadline_)
    return drain_check_timer_.expire_after(kDrainCheckInterval);
  if (open > 0) {
    const std::string reason = hides_failure ? "the new process has failed"
                                             : fmt::format("{} has passed", drain_deadline_key_);
    log_warning(reason + "; closing " + analysis::counted(open, "connection"));
  }
  workers_.finish([this] { loop_.stop(); });
}

}  // namespace waypost::server
