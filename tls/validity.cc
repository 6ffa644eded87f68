#include "tls/validity.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tls/pem.h"

namespace cistern::tls {
namespace {

constexpr std::size_t kLongestSubject = 200;

absl::Time TimeOf(const ASN1_TIME* time) {
  std::tm fields{};
  ASN1_TIME_to_tm(time, &fields);
  return absl::FromTM(fields, absl::UTCTimeZone());
}

std::string DateText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", time, absl::UTCTimeZone());
}

Validity ValidityOf(const X509& certificate) {
  const Buffer subject = NewBuffer();
  // This form escapes control characters, and all that is not ASCII.
  X509_NAME_print_ex(subject.get(), X509_get_subject_name(&certificate), 0, XN_FLAG_RFC2253);
  return {.subject = std::string(TextOf(subject).substr(0, kLongestSubject)),
          .from = TimeOf(X509_get0_notBefore(&certificate)),
          .until = TimeOf(X509_get0_notAfter(&certificate))};
}

// Of certificates that can stand in for each other.
std::optional<Validity> LongestLasting(const std::vector<Validity>& choices) {
  if (choices.empty()) return std::nullopt;
  return std::ranges::max(choices, {}, [now = absl::Now()](const Validity& choice) {
    return std::pair(!choice.Lapse(now), choice.until);
  });
}

// Of certificates that are all needed.
std::optional<Validity> FirstToLapse(const std::vector<Validity>& path) {
  if (path.empty()) return std::nullopt;
  return std::ranges::min(path, {}, [now = absl::Now()](const Validity& link) {
    return std::pair(!link.Lapse(now), link.until);
  });
}

std::string Sentence(const Validity& validity, const char* verb, absl::Time date) {
  return absl::StrCat("the certificate ", validity.subject, validity.subject.empty() ? "" : " ",
                      verb, " ", DateText(date));
}

}  // namespace

std::optional<std::string> Validity::Lapse(absl::Time now) const {
  if (now >= until) return Sentence(*this, "expired on", until);
  if (now < from) return Sentence(*this, "is not valid before", from);
  return std::nullopt;
}

std::string Validity::Describe(absl::Time now) const {
  return Lapse(now).value_or(Sentence(*this, "expires on", until));
}

std::optional<Validity> ValidityOfChain(std::string_view pem) {
  const std::vector<Certificate> chain = ParseCertificates(pem);
  if (chain.empty()) return std::nullopt;
  std::vector<Validity> issuers;
  for (const Certificate& other : std::span(chain).subspan(1)) {
    if (X509_check_issued(other.get(), chain.front().get()) == X509_V_OK) {
      issuers.push_back(ValidityOf(*other));
    }
  }
  std::vector<Validity> path = {ValidityOf(*chain.front())};
  if (auto issuer = LongestLasting(issuers)) path.push_back(*std::move(issuer));
  return FirstToLapse(path);
}

std::optional<Validity> ValidityOfAuthorities(std::string_view pem) {
  std::vector<Validity> authorities;
  for (const Certificate& authority : ParseCertificates(pem)) {
    authorities.push_back(ValidityOf(*authority));
  }
  return LongestLasting(authorities);
}

std::optional<Validity> ValidityOfNextAuthorityToEnd(std::string_view pem) {
  std::map<std::string, std::vector<Validity>> by_name;
  for (const Certificate& authority : ParseCertificates(pem)) {
    const Validity validity = ValidityOf(*authority);
    by_name[validity.subject].push_back(validity);
  }
  std::vector<Validity> valid;
  for (const auto& [name, generations] : by_name) {
    const Validity latest = *LongestLasting(generations);
    if (!latest.Lapse(absl::Now())) valid.push_back(latest);
  }
  return valid.empty() ? ValidityOfAuthorities(pem) : FirstToLapse(valid);
}

std::optional<Validity> ValidityOfPeer(const ssl_st& connection) {
  const auto verdict = SSL_get_verify_result(&connection);
  if (verdict != X509_V_OK && verdict != X509_V_ERR_CERT_HAS_EXPIRED &&
      verdict != X509_V_ERR_CERT_NOT_YET_VALID) {
    return std::nullopt;
  }
  const STACK_OF(X509)* const chain = SSL_get0_verified_chain(&connection);
  std::vector<Validity> path(std::max(sk_X509_num(chain), 0));
  for (int i = 0; i < std::ssize(path); ++i) path[i] = ValidityOf(*sk_X509_value(chain, i));
  return FirstToLapse(path);
}

}  // namespace cistern::tls
