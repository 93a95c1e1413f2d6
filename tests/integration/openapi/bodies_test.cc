#include "tests/integration/openapi/fixture.h"
#include "tests/support/http2/connection.h"

namespace waypost::test {
namespace {

struct ApiBodies : ApiTest {
  static constexpr const char* kGood = R"({"name":"Rex"})";
  static constexpr const char* kBad = R"({"name":7})";
  static constexpr const char* kChunked = "Transfer-Encoding: chunked";
  static constexpr const char* kParts = "Content-Type: multipart/form-data; boundary=\"=b=\"";
  static constexpr const char* kLastBoundary = "--=b=--\r\n";

  ApiBodies() {
    describe(R"(
  /pets:
    post:
      operationId: addPet
      requestBody:
        required: true
        content:
          application/json: &pet
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, maxLength: 10}
                age: {type: integer}
                tags: {type: array, items: {enum: [calm, loud]}}
                owner: {type: object, properties: {id: {type: integer}}}
                photo: {type: string, format: binary}
            encoding: {tags: {explode: true}}
          application/x-www-form-urlencoded: *pet
          multipart/form-data: *pet
          image/*: {}
      responses:
        2XX: {content: {application/json: *pet}, headers: {X-Left: {schema: {type: integer}}}}
  /any: {post: {requestBody: {content: {'*/*': *pet}}}}
  /silent: {post: {responses: {204: {}}}})");
  }

  static std::string encoded(const std::string& coding, const std::string& text) {
    if (coding == "zstd") return run({"zstd", "-c"}, {.input = text}).out;
    const std::string function = coding == "br" ? "brotliCompress" : coding;
    return run({"node", "-e",
                "process.stdout.write(zlib." + function + "Sync(fs.readFileSync(0)))"},
               {.input = text})
        .out;
  }

  static std::string part(const std::string& name, const std::string& content,
                          const std::string& more = "") {
    return "--=b=\r\nContent-Disposition: form-data; name=\"" + name + '"' + more + "\r\n\r\n" +
           content + "\r\n";
  }

  std::string post_chunked(const std::string& target, const std::string& body,
                           Lines fields = {kJson}) const {
    fields.emplace_back(kChunked);
    Connection client = gateway.connect();
    client.send(request("POST", target, fields) +
                (body.empty() ? "" : chunk(body.substr(0, 3)) + chunk(body.substr(3))) +
                kLastChunk);
    return verdict(client.read_message());
  }

  bool counts(const std::string& side, double failures) const {
    return eventually([&] {
      return gateway.metric("waypost_validation_failures_total",
                            {{"route", "addPet"}, {"side", side}}) == failures;
    });
  }
};

TEST_F(ApiBodies, OneThatPassesGoesOnByteForByteAndARefusalEchoesNothing) {
  gateway.start(table());
  const std::string exact =
      " {\"age\": 123456789012345678901234567890,\n\"n\\u0061me\":\"\", \"x\":1.10} ";
  EXPECT_EQ(ask("POST", "/pets", {kJson}, exact).body, exact);
  const Message refusal =
      ask("POST", "/pets?x", {kJson}, R"({"name":"s3cret-s3cret","tags":["s3cret"]})");
  EXPECT_THAT(refusal, is_problem(400));
  EXPECT_EQ(nlohmann::json::parse(refusal.body)["errors"], nlohmann::json::parse(R"([
      {"in": "body", "pointer": "/name", "detail": "In the body, /name must have at most 10 characters."},
      {"in": "body", "pointer": "/tags/0", "detail": "In the body, /tags/0 must be \"calm\" or \"loud\"."}])"));
  EXPECT_EQ(post("/pets", R"({"name":s3cret})"), "400 body:");
  EXPECT_EQ(post("/pets", R"({"name":7,"name":"Rex"})"), "400 body:/name");
  EXPECT_EQ(post("/pets", "", {}), "400 body:");
  EXPECT_EQ(post("/silent", "anything", {}), "200");
  EXPECT_TRUE(counts("request", 4));
  gateway.access_line("/silent");
  EXPECT_THAT(gateway.process().out(),
              testing::AllOf(HasSubstr("at most 10 characters"), Not(HasSubstr("s3cret"))));
  EXPECT_EQ(echo.requests(), 2);
}

TEST_F(ApiBodies, NoMediaTypeGetsRoundTheCheck) {
  gateway.start(table());
  for (const std::string type : {"Application/JSON", "application/json ;charset=\"UTF-8\"; v=1",
                                 "application/json;charset=ISO-8859-1"}) {
    EXPECT_EQ(post("/pets", kGood, {"Content-Type: " + type}), "200") << type;
    EXPECT_EQ(post("/pets", kBad, {"Content-Type: " + type}), "400 body:/name") << type;
  }
  for (const std::string type : {"text/plain", "application/pet+json",
                                 "application/json; charset=utf-7", "image/png, application/json",
                                 "application/json; charset=utf-8; charset=utf-16", "", "image/"})
    EXPECT_EQ(post("/pets", kGood, {"Content-Type: " + type}), "415 header:Content-Type") << type;
  EXPECT_EQ(post("/pets", kGood, {}), "415 header:Content-Type");
  EXPECT_EQ(post("/pets", kBad, {"Content-Type: image/png", kJson}), "415 header:Content-Type");
  EXPECT_EQ(post("/pets", R"({"name":"é"})", {"Content-Type: application/json; charset=latin1"}),
            "415 header:Content-Type");
  EXPECT_EQ(post("/pets", kBad, {"Content-Type: image/x+json"}), "400 body:/name");
  EXPECT_EQ(post("/pets", "\x89PNG", {"Content-Type: image/png"}), "200");
  EXPECT_EQ(post("/any", kBad, {"Content-Type: application/pet+json"}), "400 body:/name");
  EXPECT_EQ(post("/any", kBad, {"Content-Type: text/plain"}), "415 header:Content-Type");
}

TEST_F(ApiBodies, NoCodingOrFramingGetsRoundTheCheck) {
  gateway.start(table() + "[limits]\ninspected_body = '64KiB'");
  const std::string large = R"({"name":"Rex")" + std::string(70'000, ' ') + '}';
  for (const std::string coding : {"gzip", "deflate", "br", "zstd"}) {
    const Lines fields = {kJson, "Content-Encoding: " + coding};
    const std::string good = encoded(coding, kGood);
    EXPECT_EQ(ask("POST", "/pets", fields, good).body, good) << coding;
    EXPECT_EQ(post("/pets", encoded(coding, kBad), fields), "400 body:/name");
    EXPECT_EQ(post("/pets", encoded(coding, large), fields), "413 body:");
    for (const std::string& damaged :
         {good + good, good.substr(0, good.size() - 1), std::string(kGood)})
      EXPECT_EQ(post("/pets", damaged, fields), "400 body:") << coding;
  }
  for (const std::string coding : {"compress", "gzip, gzip"})
    EXPECT_EQ(post("/pets", kGood, {kJson, "Content-Encoding: " + coding}),
              "415 header:Content-Encoding");
  EXPECT_EQ(post_chunked("/pets", kGood), "200");
  EXPECT_EQ(post_chunked("/pets", kBad), "400 body:/name");
  EXPECT_EQ(post_chunked("/pets", kGood, {}), "415 header:Content-Type");
  EXPECT_EQ(post_chunked("/pets", "", {}), "400 body:");
  EXPECT_EQ(post_chunked("/any", "", {}), "200");
  EXPECT_EQ(post_chunked("/pets", large), "413");

  Http2Connection client(gateway.connect(), Http2Connection::Role::kClient);
  for (const auto& [body, outcome] : {std::pair(kGood, "200"), {kBad, "400 body:/name"}}) {
    const uint32_t stream =
        client.open(request_fields("POST", "/pets", {"content-type: application/json"}), 0);
    client.send_data(stream, body, kEndStream);
    EXPECT_EQ(verdict(client.read_message(stream)), outcome);
  }
}

TEST_F(ApiBodies, FormsAreCheckedFieldByField) {
  gateway.start(table());
  for (const std::string form : {"name=7", "name=R%C3%A9x+II&age=3&tags=calm&tags=loud&owner[id]=1",
                                 "name=&tags[]=calm&owner=%7B%22id%22:1%7D&x=1&x=2"})
    EXPECT_EQ(post("/pets", form, {kForm}), "200") << form;
  for (const auto& [form, place] :
       std::vector<std::pair<std::string, std::string>>{{"age=3", "/name"},
                                                        {"name=a&name=b", "/name"},
                                                        {"name[x]=a", "/name"},
                                                        {"name=a&age=x", "/age"},
                                                        {"name=a&[age]=x", "/[age]"},
                                                        {"name=a&AGE=x", "/AGE"},
                                                        {"name=a&tags=wild", "/tags/0"},
                                                        {"name=a&owner[id]=x", "/owner/id"}})
    EXPECT_EQ(post("/pets", form, {kForm}), "400 body:" + place) << form;

  gateway.files().write("photo.png", noise(100'000));
  EXPECT_EQ(curl({"-o", "/dev/null", "-w", "%{http_code}", "-F", "name=Rex", "-F",
                  R"(owner={"id":1};type=application/json)", "-F",
                  "photo=@" + gateway.files().path("photo.png"), gateway.url("/pets")})
                .out,
            "200");
  const std::string name = part("name", "Rex");
  for (const auto& [body, place] : std::vector<std::pair<std::string, std::string>>{
           {part("age", "1") + kLastBoundary, "/name"},
           {name + part("age", "x", "; filename=\"a\"") + kLastBoundary, "/age"},
           {name + name + kLastBoundary, "/name"},
           {name, ""},
           {name + kLastBoundary + part("age", "x") + kLastBoundary, ""},
           {name + part("x", "1\n--=b=\nContent-Disposition: form-data; name=age\n\nx") +
                kLastBoundary,
            ""},
           {name + part("x", "x", "; name=\"age\"") + kLastBoundary, ""},
           {part("name", "Rex", "\r\nContent-Transfer-Encoding: base64") + kLastBoundary, ""}})
    EXPECT_EQ(post("/pets", body, {kParts}), "400 body:" + place) << body;
}

TEST_F(ApiBodies, AFormsFieldsHaveTheTypesOfTheirBranchAndNoneHidesAsAFile) {
  describe(R"(
  /a:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded: &form
            schema:
              properties: {role: {type: string}}
              allOf: [{properties: {role: {enum: [user]}}}]
              oneOf:
                - {properties: {k: {enum: [a]}, v: {type: integer}}}
                - {properties: {k: {enum: [b]}, v: {type: string}}}
          multipart/form-data: *form
          application/json: {schema: {type: object, contentMediaType: application/json}})");
  gateway.start(table());
  EXPECT_EQ(post("/a", "k=a&v=1", {kForm}), "200");
  EXPECT_EQ(post("/a", "k=b&v=1", {kForm}), "200");
  EXPECT_EQ(post("/a", "k=a&v=x", {kForm}), "400 body:/v");
  EXPECT_EQ(post("/a", "[]"), "400 body:");
  EXPECT_EQ(post("/a", replaced(part("k", "a"), "=b=", "=b= ") + kLastBoundary, {kParts}), "200");
  for (const char* filename : {"; filename=\"a\"", "; filename=\"\"", "; filenamex=a"})
    EXPECT_EQ(
        post("/a", part("k", "a") + part("role", "admin", filename) + kLastBoundary, {kParts}),
        "400 body:/role");
}

TEST_F(ApiBodies, AnUploadPastTheLimitStreamsAndABadOneNeverEnds) {
  gateway.start(table() + "[limits]\ninspected_body = '16KiB'");
  const std::string photo = part("photo", noise(300'000), "; filename=\"a.png\"");
  const std::string good = photo + part("name", "Rex") + kLastBoundary;
  EXPECT_EQ(ask("POST", "/pets", {kParts}, good).body, good);
  EXPECT_FALSE(echo.last_request().chunked());
  EXPECT_EQ(post("/pets", photo + kLastBoundary, {kParts}), "400 body:/name");
  EXPECT_EQ(post_chunked("/pets", photo + part("name", "Rex"), {kParts}), "400 body:");
  EXPECT_EQ(post("/pets", part("name", std::string(20'000, 'x')) + kLastBoundary, {kParts}),
            "413 body:");
  EXPECT_EQ(echo.requests(), 1);
}

TEST_F(ApiBodies, AClientThatExpectsLeaveGetsItOnce) {
  gateway.start(table());
  Connection client = gateway.connect();
  client.send(request("POST", "/pets", {kJson, "Expect: 100-continue", "Content-Length: 14"}));
  EXPECT_EQ(client.read_head().status, 100);
  client.send(kGood);
  EXPECT_EQ(client.read_message().status, 200);
  client.send(request("POST", "/pets",
                      {"Content-Type: text/plain", "Expect: 100-continue", "Content-Length: 14"}));
  EXPECT_EQ(client.read_head().status, 415);
}

TEST_F(ApiBodies, ReportLetsAllPassAndCountsAndLogsIt) {
  gateway.start(table("validate = 'report'\nlog = 'errors'") +
                "[limits]\ninspected_body = '16KiB'");
  EXPECT_EQ(post("/pets", kGood), "200");
  EXPECT_EQ(ask("POST", "/pets", {kJson}, kBad).body, kBad);
  EXPECT_EQ(json_member(gateway.access_line("/pets"), "reason"),
            "In the body, /name must be a string.");
  EXPECT_EQ(post_chunked("/pets", kBad), "200");
  EXPECT_EQ(post("/pets", kGood, {"Content-Type: text/plain"}), "200");
  const std::string large = std::string(100'000, ' ') + kGood;
  EXPECT_EQ(ask("POST", "/pets", {kJson}, large).body, large);
  EXPECT_TRUE(counts("request", 4));
}

TEST_F(ApiBodies, AnswersCanBeReportedOrRefused) {
  const std::vector<std::pair<std::string, bool>> answers = {
      {response(201, kGood, {kJson}), true},
      {response(500, "down"), true},
      {response(200, encoded("gzip", kGood), {kJson, "Content-Encoding: gzip"}), true},
      {response(200, R"({"name":"s3cret-s3cret"})", {kJson}), false},
      {response(200, kGood, {kJson, "X-Left: many"}), false},
      {response(200, "<p>", {"Content-Type: text/html"}), false},
      {response(200, std::string(20'000, ' ') + kGood, {kJson}), false}};
  const auto settings = [](const std::string& mode) {
    return table("validate_responses = '" + mode + "'", "scripted") +
           "[limits]\ninspected_body = '16KiB'";
  };
  gateway.start(settings("report"));
  for (const bool is_enforced : {false, true}) {
    for (const auto& [answer, fits] : answers) {
      Dialogue dialogue = begin(request("POST", "/pets", {kJson}, kGood));
      dialogue.server.read_body(dialogue.forwarded);
      dialogue.server.send(replaced(answer, "\r\n\r\n", "\r\nConnection: close\r\n\r\n"));
      const Message got = dialogue.client.read_message();
      EXPECT_EQ(got.status == 502, is_enforced && !fits) << answer.substr(0, 100);
      EXPECT_EQ(answer.ends_with(got.body), got.status != 502);
    }
    if (!is_enforced) {
      EXPECT_TRUE(counts("response", 4));
    }
    ASSERT_EQ(gateway.reload(settings("enforce")).status, 200);
  }
  gateway.stop();  // which flushes the log
  EXPECT_THAT(gateway.process().out(),
              HasSubstr("The answer does not fit the document. In the body, /name must have"));
}

}  // namespace
}  // namespace waypost::test
