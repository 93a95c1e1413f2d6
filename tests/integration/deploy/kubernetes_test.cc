#include "tests/integration/deploy/sources.h"

namespace waypost::test {
namespace {

// The parameter names a folder of deploy/kubernetes.
struct Manifests : testing::TestWithParam<std::string> {
  void SetUp() override {
    const std::string kubectl = find_tool("kubectl");
    if (kubectl.empty()) GTEST_SKIP() << "needs kubectl, or micromamba for scripts/test";
    const Finished result =
        run({kubectl, "kustomize", source_path("deploy/kubernetes/" + GetParam())},
            {.environment = {"KUBECONFIG=/dev/null"}});
    ASSERT_EQ(result.status, 0) << result.err;
    rendered = result.out;
    objects = YAML::LoadAll(rendered);
  }

  YAML::Node object(const std::string& kind, const std::string& name) const {
    for (const YAML::Node& each : objects) {
      if (text_of(each["kind"]) == kind && text_of(each["metadata"]["name"]) == name) return each;
    }
    throw std::runtime_error("there is no " + kind + " named " + name);
  }

  static bool is_sidecar() { return GetParam() == "sidecar"; }
  static std::string name() { return is_sidecar() ? "shop" : "edge"; }
  YAML::Node pod() const { return object("Deployment", name())["spec"]["template"]["spec"]; }
  YAML::Node container() const { return pod()[is_sidecar() ? "initContainers" : "containers"][0]; }
  std::string table() const {
    return text_of(object("ConfigMap", name() + "-waypost")["data"]["waypost.toml"]);
  }

  std::string rendered;
  std::vector<YAML::Node> objects;
};

TEST_P(Manifests, HoldTablesThatPassCheck) {
  EXPECT_THAT(table(), Not(IsEmpty()));
  for (const YAML::Node& each : objects) {
    if (text_of(each["kind"]) == "ConfigMap")
      expect_passes_check(text_of(each["data"]["waypost.toml"]));
  }
}

TEST_P(Manifests, LetANewTableReachALockedDownContainer) {
  EXPECT_EQ(text_of(pod()["volumes"][0]["configMap"]["name"]), name() + "-waypost");
  EXPECT_THAT(rendered, Not(HasSubstr("subPath")));
  EXPECT_EQ(text_of(container()["restartPolicy"]), is_sidecar() ? "Always" : "");
  EXPECT_EQ(text_of(container()["securityContext"]["readOnlyRootFilesystem"]), "true");
  EXPECT_THAT(captures(YAML::Dump(container()), R"(mountPath: (\S+))"), Contains("/tmp"));
  EXPECT_EQ(text_of(pod()["securityContext"]["runAsNonRoot"]), "true");
}

TEST_P(Manifests, AgreeWithTheTableOnPortsAndDraining) {
  const std::vector<std::string> ports = captures(table(), R"(address = ":(\d+))");
  const std::string admin = captures(table(), R"(\[admin\]\naddress = ":(\d+))").at(0);
  EXPECT_THAT(captures(YAML::Dump(container()), R"(containerPort: (\d+))"),
              testing::UnorderedElementsAreArray(ports));
  EXPECT_THAT(captures(YAML::Dump(object("Service", name())), R"(targetPort: (\w+))"),
              testing::IsSubsetOf(ports));
  for (const char* probe : {"startupProbe", "readinessProbe", "livenessProbe"})
    EXPECT_EQ(text_of(container()[probe]["httpGet"]["port"]), admin);

  int seconds = 0;
  for (const std::string& wait :
       captures(table() + YAML::Dump(pod()), R"((?:drain_\w+ = "|\bseconds: )(\d+))"))
    seconds += std::stoi(wait);
  EXPECT_GT(seconds, 0);
  EXPECT_LT(seconds, pod()["terminationGracePeriodSeconds"].as<int>());
}

// Those of gateway-api are applied to an API server, in tests/integration/kubernetes.
INSTANTIATE_TEST_SUITE_P(Kubernetes, Manifests, testing::Values("sidecar", "edge"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace waypost::test
