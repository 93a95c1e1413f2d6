#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/config/loader.h"
#include "waypost/net/loop_thread.h"
#include "waypost/net/watch/file_watcher.h"
#include "waypost/pipeline/route_table.h"
#include "waypost/server/reload/cluster_feed.h"
#include "waypost/server/systemd.h"

namespace waypost::server {

// Reads the route table, each time anew. It is called on the loader thread.
using TableSource = std::function<config::LoadResult()>;

struct ReloadResult {
  bool succeeded = false;
  // For the operator: what changed, or the errors.
  std::string report;
};

struct PastReload {
  WallTime time;
  // A long report is cut short.
  ReloadResult result;
};

// Loads tables on a thread of its own, one at a time, when asked or when their files or their
// Kubernetes cluster change, and has them put into service. It belongs to the control thread.
class Reloader : Pinned {
 public:
  using TablePointer = std::shared_ptr<const pipeline::RouteTable>;
  using Reply = std::function<void(const ReloadResult&)>;

  struct Hooks {
    // Puts a table into service and calls back once it is live; or changes nothing and says why.
    std::function<std::optional<Error>(const TablePointer&, std::function<void()> on_live)> install;
    // Listeners::unbound of the live table.
    std::function<std::map<std::string, std::string>()> unbound;
    // The files hold a table that was refused, while the one in service is from older files.
    std::function<void()> on_refused;
    std::function<void(upstream::ServiceDirectory::Changes)> on_endpoints;
    // Comes once, if is_synced() was false at first.
    std::function<void()> on_synced;
  };

  // `live` is the table in service. It is of `file` alone, which was read no earlier than
  // `read_at`.
  Reloader(net::EventLoop& loop, TableSource source, config::PluginTypes filter_types,
           pipeline::LastingState state, Hooks hooks, ClusterFeed::SettingsPointer file,
           TablePointer live, net::FileWatcher::SystemTime read_at);

  // Reads the files at once, or when the reload under way has ended.
  void reload(Reply reply = {});
  // Reloads go on, but systemd must no longer hear that this process is ready.
  void note_stopping() { is_stopping_ = true; }
  // Refuses reloads from now on, and calls back once none is under way.
  void stop(std::function<void()> on_stopped);

  // False until a table that needs a cluster has had all of its state.
  bool is_synced() const { return is_synced_; }
  const TablePointer& live() const { return live_; }
  // The last reload that the log tells of.
  const std::optional<PastReload>& last() const { return last_; }

 private:
  // One attempt, as it passes from the control thread to the loader and back.
  struct Round {
    // False if only the cluster has changed.
    bool reads_files = false;
    // Empty if only the watcher asked.
    std::vector<Reply> replies;
    net::FileWatcher::SystemTime read_at;
    // Of the files alone.
    config::LoadResult loaded;
    // Whether the live table is to be installed again, for the listeners that it lacks.
    bool binds_again = false;
    bool is_synced = false;
    // Null if the load failed or found nothing new.
    TablePointer table;
    std::string changes;
    std::string warnings;
  };

  void on_files_changed();
  void on_cluster_changed();
  void on_retry();
  Round& next_round();
  void start_round();
  void load(Round& round, const ClusterFeed::SettingsPointer& file,
            const pipeline::RouteTable& live);
  void on_loaded(const std::shared_ptr<Round>& round);
  void on_live(const std::shared_ptr<Round>& round);
  void report_reload(const std::shared_ptr<Round>& round);
  void settle_cluster(const Round& round);
  void free_memory();
  void finish_stopping();
  void refuse(const std::shared_ptr<Round>& round, const std::string& errors);
  void remember(const ReloadResult& result);
  void end_round(const std::shared_ptr<Round>& round, const ReloadResult& result);
  void watch(const std::vector<std::string>& files, net::FileWatcher::SystemTime read_at);

  net::EventLoop& loop_;
  TableSource source_;
  pipeline::LastingState state_;
  Hooks hooks_;
  ServiceManager service_manager_;
  // The files' part of the live table.
  ClusterFeed::SettingsPointer file_;
  TablePointer live_;
  std::optional<net::FileWatcher> watcher_;

  std::shared_ptr<Round> next_round_;
  bool is_busy_ = false;
  bool is_stopping_ = false;
  bool is_synced_;
  std::string last_errors_;
  std::optional<PastReload> last_;
  std::function<void()> on_stopped_;

  net::Timer retry_timer_{loop_, bind<&Reloader::on_retry>(this)};
  net::Timer free_timer_{loop_, bind<&Reloader::free_memory>(this)};

  net::EventLoop loader_;
  ClusterFeed cluster_;
  net::LoopThread loader_thread_{loader_, "loader"};
};

}  // namespace waypost::server
