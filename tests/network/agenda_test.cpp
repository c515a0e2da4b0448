#include "network/flow/agenda.hpp"

#include <gtest/gtest.h>

namespace trainyard::flow {
namespace {

TEST(Agenda, RefusesANumberPastItsLimitAsBadInput) {
  Agenda<Time> agenda(Time::never());
  agenda.set(5, Time::us(1));
  EXPECT_THROW(agenda.set(1U << 24, Time()), InputError);
  EXPECT_EQ(agenda.next(), 5);
}

}  // namespace
}  // namespace trainyard::flow
