// Parses, resolves and edits generated URLs with ada, in both of its representations.

#include "ada.cpp"
#include "workload.h"

template <size_t N> static const char *choose_string(const char *const (&choices)[N]) {
  return choices[generate_random(N)];
}

static std::string generate_url() {
  std::string url = choose_string({"https://", "http://", "HTTP://user:p%40ss@", "ws://", "file://", "git+ssh://"});
  url += choose_string({"example.com", "WWW.Example.ORG", "192.0.2.7", "0xC0.0.2.1", "[2001:db8::8:800:200c:417a]",
                        "bücher.example", "a.b.c.example.net", "invalid host"});
  if (generate_random(4) == 0)
    url += ":" + std::to_string(generate_random(70000));
  for (uint32_t count = generate_random(7); count > 0; count--)
    url += choose_string({"/index.html", "/..", "/.", "/a b", "/%7Euser", "/статья", "/api/v2", "\\windows"});
  url += "?";
  for (uint32_t count = generate_random(5); count > 0; count--) {
    url += choose_string({"q=", "page=", "a+b=", "%C3%A9=", "id=\""});
    url += std::to_string(generate_random(1000)) + "&";
  }
  return url + choose_string({"", "#top", "#a b`c"});
}

template <class Url> static std::string edit_url(const std::string &text) {
  ada::result<Url> url = ada::parse<Url>(text);
  if (!url)
    return "invalid";
  ada::url_search_params parameters(url->get_search());
  parameters.append("source", url->get_hostname());
  parameters.sort();
  url->set_search(parameters.to_string());
  url->set_port("8080");
  ada::result<Url> resolved = ada::parse<Url>("../images/./logo.png?size=2", &*url);
  return std::string(url->get_href()) + (resolved ? std::string(resolved->get_href()) + resolved->get_origin() : "");
}

int main(int argc, char **argv) {
  for (int iteration = parse_iteration_count(argc, argv); iteration > 0; iteration--) {
    uint64_t checksum = 0;
    for (int i = 0; i < 1000; i++) {
      std::string url = generate_url();
      std::string edited = edit_url<ada::url>(url) + edit_url<ada::url_aggregator>(url);
      checksum = update_checksum(checksum, edited.data(), edited.size());
    }
    printf("%llx\n", (unsigned long long)checksum);
  }
}
