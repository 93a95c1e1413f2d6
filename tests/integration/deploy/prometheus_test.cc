#include <nlohmann/json.hpp>
#include <optional>

#include "tests/integration/deploy/queries.h"
#include "tests/integration/deploy/sources.h"

namespace waypost::test {
namespace {

// A real Prometheus with the shipped settings and rules, in more of a hurry.
class Prometheus {
 public:
  explicit Prometheus(const std::string& target) {
    const std::string settings = source_text("deploy/prometheus.yml");
    files_.write("prometheus.yml",
                 replaced(replaced(settings, "127.0.0.1:9901", target), "15s", "500ms"));
    files_.write("alerts.yml", source_text("deploy/alerts.yml"));
    process_.emplace(Arguments{"prometheus", "--config.file=" + files_.path("prometheus.yml"),
                               "--storage.tsdb.path=" + files_.path("data"),
                               "--web.listen-address=127.0.0.1:0"});
    const auto is_ready = [this] {
      const std::string log = process_->err();
      const auto addresses = captures(log, R"(address=(127\.0\.0\.1:[1-9]\d*)\s)");
      if (!addresses.empty()) address_ = addresses.front();
      return !address_.empty() && log.find("ready to receive") != std::string::npos;
    };
    if (!eventually(is_ready))
      throw std::runtime_error("prometheus did not start: " + process_->err());
  }

  // Throws if Prometheus refuses the request.
  nlohmann::json api(const std::string& path, const std::string& field = "") const {
    const std::string text =
        curl({"--get", "--data-urlencode", field, "http://" + address_ + "/api/v1/" + path}).out;
    const auto answer = nlohmann::json::parse(text);
    if (answer.at("status") != "success") throw std::runtime_error(field + ": " + text);
    return answer.at("data");
  }

  bool has_result(const std::string& query) const {
    return !api("query", "query=" + query).at("result").empty();
  }

  void expect_knows_names_in(const Query& query) const {
    SCOPED_TRACE(query.text);
    EXPECT_THAT(query.metrics(), Not(IsEmpty()));
    std::set<std::string> known;
    for (const std::string& metric : query.metrics()) {
      const auto labels = api("labels", "match[]=" + metric).get<std::vector<std::string>>();
      EXPECT_THAT(labels, Not(IsEmpty())) << "there is no metric " << metric;
      known.insert(labels.begin(), labels.end());
    }
    EXPECT_THAT(query.labels(), testing::IsSubsetOf(known));
  }

 private:
  TempDir files_;
  std::optional<Process> process_;
  std::string address_;
};

struct Monitoring : GatewayTest {
  void SetUp() override {
    make_certificate(gateway.files());
    gateway.start(R"(
      log.access = "off"
      [tracing]
      otlp = "http://@echo@"
      sample = 1.0

      [[listener]]
      name = "main"
      address = "127.0.0.1:0"
      [[listener]]
      name = "secure"
      address = "127.0.0.1:0"
      tls = [{ cert = "tls.crt", key = "tls.key" }, { acme = "a.test" }]
      [acme]
      directory = "https://@refused@/dir"
      storage = "state"

      [upstream.calls]
      servers = "@refused@"
      protocol = "http2"

      [plugin.store]
      type = "cache"

      [plugin.keys]
      type = "api_key"
      keys = { mobile = "open-sesame" }

      [[route]]
      path = "/users"
      version = "1.0.0"
      deprecated = 2020-01-01
      upstream = "echo"
      plugins = "keys"
      [[route]]
      path = "/broken"
      upstream = "refused"
      [[route]]
      prefix = "/shop.Orders"
      upstream = "calls"
    )");
  }

  void send_traffic_of_every_kind() const {
    EXPECT_EQ(ask("POST", "/users", {"X-Api-Key: open-sesame"}, "body").status, 200);
    EXPECT_EQ(get("/users").status, 401);
    EXPECT_EQ(get("/broken").status, 502);
    EXPECT_EQ(get("/nowhere").status, 404);
    EXPECT_THAT(curl({"-i", "--http2-prior-knowledge", "-H", "Content-Type: application/grpc", "-d",
                      "", gateway.url("/shop.Orders/Get")})
                    .out,
                HasSubstr("grpc-status: 14"));
  }
};

// One test, since Prometheus takes five seconds to begin scraping.
TEST_F(Monitoring, EveryShippedQueryRunsAgainstWhatPrometheusScrapes) {
  send_traffic_of_every_kind();
  ASSERT_EQ(gateway.reload("not a table").status, 400);
  const Prometheus prometheus(gateway.admin_address());
  ASSERT_TRUE(eventually([&] {
    send_traffic_of_every_kind();
    return prometheus.has_result("count_over_time(waypost_build_info[1m]) >= 3");
  }));

  for (const auto& queries : {dashboard_queries(), alert_queries(), documented_queries()}) {
    EXPECT_THAT(queries, Not(IsEmpty()));
    for (const Query& query : queries) {
      EXPECT_NO_THROW(prometheus.has_result(query.text));
      prometheus.expect_knows_names_in(query);
    }
  }
  for (const Query& query : dashboard_queries())
    EXPECT_TRUE(prometheus.has_result(query.text)) << "an empty panel: " << query.text;
  for (const std::string alert : {"TableRefused", "RouteFailing", "GrpcFailing"}) {
    EXPECT_TRUE(eventually([&] {
      send_traffic_of_every_kind();
      return prometheus.has_result("ALERTS{alertname='Waypost" + alert + "'}");
    })) << alert;
  }
}

TEST(Queries, GiveUpTheirMetricsAndLabels) {
  const Query query = {R"(# a comment
    sum by (route) (rate(first{code=~"5.."}[5m])) > bool 1e3 and on (job) second offset 1h)",
                       "{{server}} {{ $labels.file }} {{ $value }}"};
  EXPECT_THAT(query.metrics(), ElementsAre("first", "second"));
  EXPECT_THAT(query.labels(), ElementsAre("code", "file", "job", "route", "server"));
}

TEST(Alerts, EachHasACaseAndPassesIt) {
  const Finished result = run({"promtool", "test", "rules", source_path("deploy/alerts_test.yml")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(captures(source_text("deploy/alerts.yml"), R"(- alert: (\w+))"),
              testing::IsSubsetOf(
                  captures(source_text("deploy/alerts_test.yml"), R"(- alertname: (\w+))")));
}

TEST(ScrapeSettings, PassPromtool) {
  const Finished result = run({"promtool", "check", "config", source_path("deploy/prometheus.yml"),
                               source_path("deploy/compose/prometheus.yml")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

// Debian's Prometheus is built without Kubernetes discovery, so a fixed pod stands in for it.
TEST(ScrapeSettings, GiveAPodTheJobOfItsDeployment) {
  const TempDir folder;
  folder.write("prometheus.yml", replaced(source_text("deploy/kubernetes/prometheus.yml"),
                                          "kubernetes_sd_configs:\n      - role: pod",
                                          R"(static_configs:
      - targets: ["127.0.0.1:9901"]
        labels:
          __meta_kubernetes_namespace: prod
          __meta_kubernetes_pod_name: shop-1
          __meta_kubernetes_pod_phase: Running
          __meta_kubernetes_pod_container_port_name: waypost-admin
          __meta_kubernetes_pod_label_app_kubernetes_io_name: shop)"));
  const Finished result = run({"promtool", "check", "service-discovery", "--timeout=1s",
                               folder.path("prometheus.yml"), "waypost"});
  ASSERT_EQ(result.status, 0) << result.err;
  const nlohmann::json labels = nlohmann::json::parse(result.out).at(0).at("labels");
  EXPECT_EQ(labels.at("job"), "waypost/prod/shop");
  EXPECT_EQ(labels.at("instance"), "shop-1");
}

}  // namespace
}  // namespace waypost::test
