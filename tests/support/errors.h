#pragma once

#include <gtest/gtest.h>

#include "base/error.h"

namespace wimble {

// Whether `action` throws an Expected whose message has `part` in it.
template <class Expected, class Action>
testing::AssertionResult Throws(const Action& action, std::string_view part) {
  try {
    action();
  } catch (const Expected& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace wimble
