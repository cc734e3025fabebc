# A workspace's entry of the same id adds its patterns to these, and its words replace these.
format_version: 1
troubleshooting:
  - id: proxy-env-mismatch
    title: Upper- and lowercase proxy variables disagree
    keywords: [_proxy]
    disagree: '\b(?P<key>(?i:(?:https?|all)_proxy))[''"]?(?:=|: )[''"]?(?P<value>\w+://[^\s''",]*[^\s''",/])'
    likely_causes:
      - HTTP clients differ in which spelling they read, so some requests go to a proxy that is gone.
    fix_steps:
      - Give both spellings of each proxy variable the same value, or unset both, and restart the backend.
    verification: '`lbs env doctor` reports no proxy failure, and a request to the provider succeeds.'
    examples: ["HTTP_PROXY=http://a.example.com:1\nhttp_proxy=http://b.example.com:1"]
    counterexamples: ["HTTP_PROXY=http://a.example.com:1\nhttp_proxy=http://a.example.com:1/"]
