#pragma once

#include <string>

#include "tests/integration/http2/fixture.h"
#include "tests/integration/limits/caps.h"

namespace waypost::test {

struct CappedTest : Http2Test {
  CappedTest() { gateway.set_command(capped_binary()); }
};

}  // namespace waypost::test
