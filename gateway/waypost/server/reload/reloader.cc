#include "waypost/server/reload/reloader.h"

#include <fmt/core.h>
#include <malloc.h>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/warnings/warnings.h"
#include "waypost/base/log/log.h"
#include "waypost/server/overload/resources.h"
#include "waypost/server/reload/changes.h"
#include "waypost/server/reload/plugin_states.h"

namespace waypost::server {
namespace {

constexpr size_t kLongestKeptReport = size_t{64} * 1024;

constexpr Duration kRetryDelay = std::chrono::seconds(5);
// A cluster's changes come in bursts, and each would otherwise wait for the last one's memory.
constexpr Duration kFreeDelay = std::chrono::milliseconds(500);

config::LoadResult failed_load(std::string message, std::vector<std::string> files = {}) {
  return {.diagnostics = {{.position = {std::make_shared<const std::string>("waypost")},
                           .message = std::move(message)}},
          .files = std::move(files)};
}

}  // namespace

Reloader::Reloader(net::EventLoop& loop, TableSource source, config::PluginTypes filter_types,
                   pipeline::LastingState state, Hooks hooks, ClusterFeed::SettingsPointer file,
                   TablePointer live, net::FileWatcher::SystemTime read_at)
    : loop_(loop),
      source_(std::move(source)),
      state_(std::move(state)),
      hooks_(std::move(hooks)),
      file_(std::move(file)),
      live_(std::move(live)),
      is_synced_(!kubernetes::is_needed(*file_)),
      cluster_(loader_, std::move(filter_types),
               {[this] { loop_.post([this] { on_cluster_changed(); }); },
                [this](upstream::ServiceDirectory::Changes changes) {
                  loop_.post([this, changes = std::move(changes)]() mutable {
                    hooks_.on_endpoints(std::move(changes));
                  });
                }}) {
  watch(file_->files, read_at);
  if (!is_synced_) on_cluster_changed();
}

Reloader::Round& Reloader::next_round() {
  if (!next_round_) next_round_ = std::make_shared<Round>();
  return *next_round_;
}

void Reloader::reload(Reply reply) {
  if (!reply) reply = [](const ReloadResult& /*result*/) {};
  if (on_stopped_) return reply({false, "the gateway is shutting down\n"});
  next_round().replies.push_back(std::move(reply));
  on_files_changed();
}

void Reloader::on_files_changed() {
  if (on_stopped_) return;
  next_round().reads_files = true;
  start_round();
}

void Reloader::on_cluster_changed() {
  if (on_stopped_) return;
  next_round();
  start_round();
}

void Reloader::on_retry() {
  if (on_stopped_) return;
  next_round().binds_again = true;
  start_round();
}

void Reloader::stop(std::function<void()> on_stopped) {
  on_stopped_ = std::move(on_stopped);
  if (const std::shared_ptr<Round> waiting = std::exchange(next_round_, nullptr)) {
    for (Reply& reply : waiting->replies) reload(std::move(reply));
  }
  if (!is_busy_) finish_stopping();
}

// Endpoints are still followed, for the requests that are in flight.
void Reloader::finish_stopping() {
  loader_.post([this] { cluster_.resign([this] { loop_.post([this] { on_stopped_(); }); }); });
}

void Reloader::start_round() {
  if (std::exchange(is_busy_, true)) return;
  if (!is_stopping_ && next_round_->reads_files) service_manager_.reloading();
  loader_.post([this, round = std::exchange(next_round_, nullptr), file = file_, &live = *live_] {
    try {
      load(*round, file, live);
    } catch (const std::exception& error) {
      // Running out of memory for a new table must not end the old one.
      round->loaded = failed_load(error.what());
    }
    loop_.post([this, round] { on_loaded(round); });
  });
}

// On the loader thread.
void Reloader::load(Round& round, const ClusterFeed::SettingsPointer& file,
                    const pipeline::RouteTable& live) {
  round.read_at = std::chrono::system_clock::now();
  round.loaded = round.reads_files ? source_() : config::LoadResult{file};
  ClusterFeed::SettingsPointer& read = round.loaded.settings;
  if (!read) return;
  if (read->hash == file->hash) read = file;
  const Result<ClusterFeed::SettingsPointer> settings = cluster_.extend(read, live.settings());
  if (!settings) {
    round.loaded = failed_load(settings.error().message, round.loaded.files);
    return;
  }
  round.is_synced = cluster_.is_synced();

  if (read != file) {
    round.changes = describe_changes(*file, *read);
    round.warnings = config::render(analysis::find_guard_warnings(*read));
    restore_plugin_states(save_plugin_states(live, read.get()), *read);
  }
  if ((*settings)->hash != live.settings().hash || round.binds_again)
    round.table = std::make_shared<const pipeline::RouteTable>(*settings, state_, &live);
}

void Reloader::on_loaded(const std::shared_ptr<Round>& round) {
  // What was read during a write may be half a file. The watcher will call again.
  if (round->reads_files && round->replies.empty() && watcher_ &&
      watcher_->changed_since_callback()) {
    if (kubernetes::is_needed(*file_)) on_cluster_changed();
    return end_round(round, {});
  }
  if (!round->loaded.settings) return refuse(round, config::render(round->loaded.diagnostics));

  if (!round->table) return on_live(round);
  if (const std::optional<Error> error =
          hooks_.install(round->table, [this, round] { on_live(round); }))
    refuse(round, error->message + "\n");
}

void Reloader::on_live(const std::shared_ptr<Round>& round) {
  if (round->table) std::swap(live_, round->table);
  settle_cluster(*round);
  if (!round->reads_files) {
    if (round->table && !last_errors_.empty()) hooks_.on_refused();
    return end_round(round, {});
  }
  if (round->loaded.settings != file_) return report_reload(round);
  watch(file_->files, round->read_at);
  const std::string report = "the table is unchanged\n";
  if (!round->replies.empty() || !last_errors_.empty()) {
    log_info(report);
    remember({true, report});
  }
  last_errors_.clear();
  state_.metrics.clear_reload_failure();
  end_round(round, {true, report});
}

void Reloader::settle_cluster(const Round& round) {
  if (!kubernetes::is_needed(*round.loaded.settings) && is_synced_) return;
  std::map<std::string, std::string> unbound = hooks_.unbound();
  if (!unbound.empty() && !retry_timer_.is_set()) retry_timer_.expire_after(kRetryDelay);
  loader_.post([this, table = live_, unbound = std::move(unbound)] {
    cluster_.on_live(table->settings(), unbound);
  });
  if (!round.is_synced || std::exchange(is_synced_, true)) return;
  log_info("in step with the cluster; serving " +
           analysis::counted(live_->settings().route_count(), "route"));
  hooks_.on_synced();
}

void Reloader::report_reload(const std::shared_ptr<Round>& round) {
  std::swap(file_, round->loaded.settings);
  const config::Settings& settings = live_->settings();
  std::string report = fmt::format("reloaded: {}; table {:016x}\n", round->changes, settings.hash);
  report += round->warnings;
  log_info(report);
  if (settings.server.workers.value_or(usable_cpus()) != state_.workers) {
    const std::string warning = fmt::format(
        "server.workers needs a restart; the gateway goes on with {}\n", state_.workers);
    log_warning(warning);
    report += "warning: " + warning;
  }
  last_errors_.clear();
  state_.metrics.record_reload(true);
  remember({true, report});
  watch(settings.files, round->read_at);
  end_round(round, {true, report});
}

void Reloader::refuse(const std::shared_ptr<Round>& round, const std::string& errors) {
  if (!round->reads_files) {
    log_error("the cluster's changes are not applied yet\n" + errors);
    retry_timer_.expire_after(kRetryDelay);
    return end_round(round, {});
  }
  // The cluster's changes must not wait for the files to be mended.
  if (kubernetes::is_needed(*file_)) on_cluster_changed();
  // The watcher also sees a change that a signal or a request has already reported.
  if (!round->replies.empty() || errors != last_errors_) {
    log_error("reload refused; the old table goes on\n" + errors);
    state_.metrics.record_reload(false);
    remember({false, errors});
  }
  last_errors_ = errors;
  hooks_.on_refused();
  // A change to the files of either table may be the cure.
  std::vector<std::string> files = live_->settings().files;
  files.insert(files.end(), round->loaded.files.begin(), round->loaded.files.end());
  watch(files, round->read_at);
  end_round(round, {false, errors});
}

void Reloader::remember(const ReloadResult& result) {
  last_ = {wall_time(), {result.succeeded, result.report.substr(0, kLongestKeptReport)}};
  if (result.report.size() > kLongestKeptReport) last_->result.report += "...\n";
}

void Reloader::end_round(const std::shared_ptr<Round>& round, const ReloadResult& result) {
  const std::vector<Reply> replies = std::move(round->replies);
  const bool has_read_files = round->reads_files;
  // Freeing a large table takes long enough to delay a probe.
  loader_.post([round] { *round = {}; });
  if (has_read_files) {
    free_memory();
  } else if (!free_timer_.is_set()) {
    free_timer_.expire_after(kFreeDelay);
  }
  for (const Reply& reply : replies) reply(result);
  is_busy_ = false;
  if (on_stopped_) return finish_stopping();
  if (!is_stopping_ && has_read_files && !(next_round_ && next_round_->reads_files))
    service_manager_.ready();
  if (next_round_) start_round();
}

void Reloader::free_memory() {
  loader_.post([this] {
    state_.registry.forget_unused();
    malloc_trim(0);
  });
}

void Reloader::watch(const std::vector<std::string>& files, net::FileWatcher::SystemTime read_at) {
  if (!live_->settings().server.watch || files.empty()) return watcher_.reset();
  if (!watcher_) watcher_.emplace(loop_, [this] { on_files_changed(); });
  watcher_->watch(files, read_at);
}

}  // namespace waypost::server
