# A workspace's entry of the same id adds its patterns to these, and its words replace these.
format_version: 1
troubleshooting:
  - id: plugin-runtime-timeout
    title: The plugin runtime does not answer in time
    keywords: [call timed out]
    pattern: 'Action [a-z]\w* call timed out'
    # A provider that refuses the request also ends in a timed-out action, and needs another fix.
    unless: '(?i)model_not_found|no available channel for model|invalid api key|当前分组上游负载已饱和'
    likely_causes:
      - The plugin runtime is stopped, hung, or busy with a plugin that blocks.
      - An old runtime process still holds the ports, and LangBot talks to that one.
    fix_steps:
      - Stop LangBot and its plugin runtime, and check that no old runtime still listens (5400 and 5401 by default).
      - Start both again, and wait for the backend to log that it is connected to the runtime.
    verification: GET /api/v1/plugins answers 200 at once, and a Debug Chat message gets its reply.
    examples: ['Action list_plugins call timed out']
    counterexamples: ['Action __ping call timed out', 'Action invoke_llm call timed out: model_not_found']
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
