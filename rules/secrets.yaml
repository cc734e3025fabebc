# `secret` is redacted where it stands between `before` and `after`, unless all of it is `harmless`.
# These patterns run in both polars and Python's re. In examples, FILL stands for 24 random characters.
format_version: 1
secrets:
  - id: private-key
    before: '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----'
    secret: '(?:\s|\\+[nr]|(?:Proc-Type|DEK-Info): [\w,-]+)*[A-Za-z0-9+/=]{16,}(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]+)*'
    examples: ["-----BEGIN PRIVATE KEY-----\nFILL\nFILL\n-----END PRIVATE KEY-----", '"-----BEGIN RSA PRIVATE KEY-----\nFILL\n"']
    counterexamples: ['expected a file that starts with -----BEGIN PRIVATE KEY----- here']
  - id: jwt
    secret: 'eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*'
    examples: ['session eyJFILL.FILL.FILL']
    counterexamples: ['cursor eyJFILL']
  - id: api-key
    before: '\b|\\[nt]|%[0-9A-Fa-f]{2}|\\u[0-9a-fA-F]{4}|_'
    secret: '(?:sk-|[sr]k_(?:live|test)_|whsec_|gsk_|xai-|hf_|lbk_|pypi-|npm_|AIza|tvly-|nvapi-|pplx-|ya29\.|SG\.[\w-]{22}\.)[\w-]{16,}'
    harmless: '{placeholder}|{readable}|[a-z_-]+'
    examples: ['using sk-FILL', '密钥sk-proj-FILL', 'charge with sk_live_FILL', 'key_sk-FILL', '\u5bc6sk-FILL', 'a%2Csk-FILL', 'tvly-FILL', 'SG.aZ3kQ9xLm2_aZ3kQ9xLm2_.FILL']
    counterexamples: ['key sk-proj-************3333', 'task-FILL done', 'model sk-learn-pipeline-default-v2', 'calling hf_hub_download_with_retry', 'model hf_internal_testing_tiny2']
  - id: provider-key
    shape: api-key
    before: '\b'
    secret: '(?:app|dataset)-[A-Za-z0-9]{24,}|[0-9a-f]{32}\.[A-Za-z0-9]{16}'
    after: '\b'
    harmless: '{placeholder}|{readable}|[a-z]+-[0-9a-f]+|[0-9a-f.]+'
    examples: ['dify app-FILL']
    counterexamples: ['pod app-0123456789abcdef01234567']
  - id: github
    secret: '(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}'
    harmless: '{placeholder}|[a-z_-]+'
    examples: ['clone with ghp_FILL']
    counterexamples: ['ghp_xxxxxxxxxxxxxxxxxxxxxxxx']
  - id: aws
    before: '\b'
    secret: '(?:AKIA|ASIA)[A-Z0-9]{16}'
    after: '\b'
    examples: ['id AKIACAPS']
    counterexamples: ['region ASIA']
  - id: telegram
    secret: '\d{8,10}(?::|%3[aA])A[\w-]{34,}'
    examples: ['POST /bot123456789:AAFILLFILL/getMe']
    counterexamples: ['chat 123456789:hello']
  - id: discord
    before: '\b'
    secret: '[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}'
    harmless: '{readable}'
    examples: ['login with MTFILL.Gab3_d.FILLFILL']
    counterexamples: ['MessageProcessorStageBase.worker.handle_incoming_message_event']
  - id: slack
    secret: '(?:xox[abeprs]|xapp)-[\w-]{16,}'
    harmless: '{placeholder}|[a-z_-]+'
    examples: ['bot xoxb-FILL']
    counterexamples: ['xoxb-your-token-goes-here']
  - id: webhook
    before: 'hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/'
    secret: '[\w/-]{20,}'
    examples: ['POST https://hooks.slack.com/services/T0/B0/FILL']
    counterexamples: ['POST https://hooks.slack.com/services/***']
  - id: authorization
    before: '(?i:\bbearer(?: +|%20)|authorization\W{1,8}(?:basic|token|bot|apikey|qqbot) +)'
    secret: '[\w.~+/=*$<>{}-]{8,}'
    harmless: '{placeholder}|[A-Za-z][a-z_-]{0,18}(?:\.|=|=[^=][^\n]*)?'
    examples: ['Authorization: Bearer FILL', "{'authorization': 'Basic FILL'}"]
    counterexamples: ['token_type=Bearer expires_in=3600', 'Bearer error_description="old"', 'Bearer authentication failed', 'Authorization: Bearer ********', 'Bearer ${TOKEN}']
  - id: url-password
    before: '://[^\s/:@"'']*:'
    secret: '[^\s/"'']+|[^\s/"''\d$<{][^\s"''@]*'
    after: '@'
    harmless: '{placeholder}|\d+[?#][^\n]*'
    examples: ['postgres://app:FILL@db/main', 'redis://:p@FILL@cache:6379', 'postgres://app:FILL/x@db/main']
    counterexamples: ['postgres://app:***@db/main', 'http://127.0.0.1:3000/@vite/client', 'http://localhost:8080?email=a@example.com']
  - id: url-token
    shape: url-password
    before: 'https?://'
    secret: '[\w-]{20,}'
    after: '@'
    harmless: '{placeholder}|{readable}'
    examples: ['https://FILL@git.example.com/a.git']
    counterexamples: ['https://continuous-integration-bot@git.example.com']
  - id: user-password
    shape: named
    before: '\bcurl (?:-\S+ )*(?:-u|--user) ["'']?[\w.@-]+:|\bauth=\(["''][\w.@-]+["''], ["'']|\bmysql(?:dump)? (?:\S+ ){0,6}-p|;Pwd=|\bpwd=|["'']p(?:ass|wd)["'']: ?["'']|<(?i:password|secret|token|api_?key)>(?:<!\[CDATA\[)?'
    secret: '[^\s"'';&<]{8,}'
    harmless: '{placeholder}|[~/][^\n]*|[A-Z]:[^\n]*|[A-Za-z_.-]+'
    examples: ['curl -u admin:FILL https://example.com', 'auth=(''admin'', ''FILL'')', 'mysql -u root -pFILL shop', 'Uid=sa;Pwd=FILL;', '{"pass": "FILL"}', '<password>FILL</password>', '<Token><![CDATA[FILL]]></Token>']
    counterexamples: ['pwd=/home/app/src', '{"pass": "vectorize"}']
  - id: cookie
    before: '(?i:\b(?:session(?:_?id)?|sid|auth)=)'
    secret: '[\w.%+/=-]{20,}'
    after: '; *(?i:path|httponly|secure|expires|max-age|samesite|domain)'
    examples: ['Set-Cookie: session=FILL; HttpOnly']
    counterexamples: ['opened session=FILL for user 1']
  - id: cookie-header
    shape: cookie
    before: '(?i:\bcookie[\\"'']*[:,] *b?[\\"'']*)'
    secret: '(?:[\w.-]+=[^\s;"''\\]*; *)*[\w.-]+=[\w.%+/=-]{20,}(?:; *[\w.-]+=[^\s;"''\\]*)*'
    examples: ['Cookie: theme=dark; sessionid=FILL']
    counterexamples: ['Cookie: theme=dark']
  - id: query-key
    before: '[?&](?i:key|sig|signature|x-amz-signature|auth|ticket)='
    secret: '[\w%.+/=-]{20,}'
    harmless: '{placeholder}|[a-z_./-]+|[a-z]+(?:[_.-]{word})+'
    examples: ['POST https://llm.example.com/v1?key=FILL']
    counterexamples: ['GET /settings?key=notifications_enabled_by_default', 'GET /cache?key=user_1234_profile_settings_v2']
  - id: listed
    shape: named
    before: '(?:{secret_name}|\bkey)s?\\*["'']?\s?[:=]\s*(?:\[\s*\\*["'']|\n *- ["'']?)'
    secret: '[\w.+/=\[\]:-]{20,}(?:(?:\\*["''],\s*\\*["'']|["'']?\n *- ["'']?)[\w.+/=\[\]:-]{8,})*'
    harmless: '{placeholder}|(?:{readable}|[0-9a-f]{40,}|\[lbs-redacted:[a-z-]+\])(?:[^\w]+(?:{readable}|lbs-redacted:[a-z-]+\]))*'
    harmless_after: '{harmless_name}\[\s*\\*["'']'
    examples: ['{''api_keys'': [''FILL'', ''FILL'', ''FILL'']}', "keys:\n  - FILL\n  - FILL"]
    counterexamples: ['{''keys'': [''notifications_enabled_by_default'', ''theme_name'']}']
  - id: single-quoted
    shape: named
    before: '{secret_name}(?:s?\\*["'']?\]?\s?[:=]\s*\[?\s*|\\*["''], ?b)b?\\*'''
    secret: '(?:[^''\n\\]|\\[''\\][^\s,:}\]''\\]){8,}'
    harmless: &harmless-value '{placeholder}|(?i:bearer|basic|token|bot) [^\n]*|[A-Z]+(?:_[A-Z]+)+|(?:https?://|[.~]{0,2}/[a-z]+[/.]|[A-Z]:)[^\n]*|(?:[A-Z]?[a-z]+,? ){2,}[a-z]+\.?|(?i:not.set|required|same-origin|(?:[a-z]+ )?(?:password|token|secret|key))|[^\x00-\x7f]{4}[^\n]*'
    harmless_after: '{harmless_name}|\btokens\W+\[.'
    examples: ["{'api_key': 'FILL'}", "{'api_keys': ['FILL']}", "Settings(db_password='a b&FILL')", "[(b'x-api-key', b'FILL')]"]
    counterexamples: ["{'api_key': 'OPENAI_API_KEY'}", "{'password': 'This field is required'}", 'pad_token=''[PAD]_______''', 'tokens: [''internationalization'']']
  - id: double-quoted
    shape: named
    before: '{secret_name}s?\\*["'']?\]?\s?[:=]\s*\[?\s*\\*"'
    secret: '(?:[^"\n\\]|\\["\\][^\s,:}\]"\\]){8,}'
    harmless: *harmless-value
    harmless_after: '{harmless_name}'
    examples: ['{"client_secret": "FILL"}', '{\"accessToken\":\"FILL\"}', 'PASSWORD="FILL"', '{"password": "a\"FILL"}']
    counterexamples: ['{"api_key": "${OPENAI_API_KEY}"}', '{"secret": "<redacted>"}', '{"token": "/run/secrets/token"}', '{"nextPageToken": "FILL"}', '{"password": "Password", "secret": "应用密钥，请在后台获取"}']
  - id: assigned
    shape: named
    before: '{secret_name}(?:=|%3[dD])|--(?:[a-z]+[_-])*(?:password|token|api[_-]?key|secret)(?: |["''], ["''])'
    secret: '[^\s"''\\&,;]{8,}'
    harmless: '{placeholder}|[A-Z]+(?:_[A-Z]+)+\)?|(?:https?://|[.~]{0,2}/[a-z]+[/.]|[A-Z]:|<)[^\n]*|[A-Za-z_.]+[(\[][^\n]*|(?:[a-z_]+\.)+[A-Za-z_]+\)*|[a-z_]*(?:key|token|secret|password)\)*|[\d.]+m?s\)?|(?:None|True|False)\W*|:[a-z_]+\d*\)?|(?i:(?:dis|en)abled|anonymous|required|missing|provided|configured|(?:refresh|expir|revok)ed[\w-]*)\W?|[\w./-]+\.(?:json|pem|ya?ml|txt)'
    harmless_after: '{harmless_name}'
    examples: ['GET /send?access_token=FILL&debug=0', 'DB_PASSWORD=FILL', 'run --token FILL', 'DB_PASS=FILL', '[''app'', ''--client-secret'', ''FILL'']']
    counterexamples: ['max_tokens=40960000', 'Client(api_key=self.api_key)', 'token=get_token()', 'first_token=1234.567ms', 'PWD=/home/app/src', 'next_page_token=FILL', 'SET api_key=:api_key_1', 'authorization=disabled', 'CREDENTIALS=creds/gcp.json', 'quality_pass=excellent']
  - id: labelled
    shape: named
    before: '{secret_name}(?: *[:：] *| +=>? +)|(?i:api key|密码|密钥|令牌)(?: ?[:：] *| = )'
    secret: '[A-Za-z0-9_!#%+/@^~$*-][!#-&(-+\--:<-\[\]-~]{7,}'
    harmless: '{placeholder}|[A-Z]+(?:_[A-Z]+)+|(?:https?://|/[a-z]+[/.])[^\n]*|[\w.]+[(\[][^\n]*|(?:[A-Z]?[a-z]+[_.:-]?)+\)*|(?:[a-z_]+\.)+[A-Za-z_]+|[\d.]+(?:m?s)?\)?|\d{4}-\d\d-\d\d[^\n]*|[a-z_]+=[\w.]*\w|[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+|[a-z]+(?:[_-][a-z]+)+[_-]v?\d{1,3}'
    harmless_after: '{harmless_name}'
    examples: ['X-Api-Key: FILL', 'password: FILL', '密码：FILL', 'api_key    = FILL']
    counterexamples: ['token: expired-signature', 'Invalid token: SignatureExpired', 'token = request.headers.get("x")', 'secret_key = settings.SECRET_KEY', 'refresh token: expires_in=3600', 'Reset password: ann@example.com asked', 'secret: db-credentials-v2']
  - id: spoken-password
    shape: named
    before: '(?i:password) (?:is:? ["'']?|["'']|=> ["''])|(?i:password)["''] => ["'']|密码[是为] ?'
    secret: '[!#-&(-+\--~]{8,}'
    harmless: '{placeholder}|[A-Za-z_.:-]+'
    examples: ['Your password is FILL', 'login with password ''FILL''']
    counterexamples: ['the password is incorrect.']
  - id: random-near-name
    shape: named
    before: '(?:{secret_name}(?:[_-](?i:\d+|value|base))?|(?i:api key|recovery key|session_?key)|密钥|令牌)(?: is| provided|[是为]|["''], ["'']value|=SecretStr)?(?:[ \t"''`:=>|,(\[]|%22|%3[aA]|&quot;|\\n|\\["'']){1,12}|(?:密钥|令牌)[是为]|[A-Z]_(?:KEY|PAT) ?[:=] ?["'']?|["'']sessionid["'']: ?["'']'
    secret: '[\w+/-][\w+/.-]{19,}=*'
    after: '[^\w+/.(\[-]|$'
    harmless: '{placeholder}|{readable}'
    harmless_after: '{harmless_name}|(?:CACHE|PUBLIC|GPG|IDEMPOTENCY|PARTITION|ROUTING|SITE)_KEY\W+|\w, '
    examples: ['token is FILL', 'Using API key FILL', 'Incorrect API key provided: FILL.', 'OPENAI_KEY=FILL', 'GITLAB_PAT=FILL', 'SECRET_KEY_BASE=FILL', '[(''x-api-key'', ''FILL'')]', '{"name": "API_KEY", "value": "FILL"}', '%22api_key%22%3A%22FILL%22', 'api_key=SecretStr(''FILL'')', '密钥为 FILL']
    counterexamples: ['token 3f2a1c9e-1111-4222-8333-444455556666 was revoked', 'secret projects/shop/secrets/database-v2', 'GPG_KEY=FILL', 'Invalid token, FILL', 'secret = base64.urlsafe_b64decode(x)']
  - id: plain-key
    shape: named
    before: '["'']key["'']: ?["'']'
    secret: '[A-Za-z0-9]{24,}'
    harmless: '{placeholder}|{readable}|[0-9a-f]+|[0-9A-Z]+'
    examples: ['{"key": "FILL", "provider": "a"}']
    counterexamples: ['{"key": "0123456789abcdef0123456789abcdef"}']
  # Loguru prints the values of a source line's variables below it.
  - id: shown-variable
    shape: named
    before: '(?m:^    )[^\n]*{secret_name}\b[^\n]*\n +'
    secret: '(?:[ │]*└ [^\n]*\n)*[ │]*└ ''(?:[0-9a-f]{32}|[^''\s/]{3,}(?:[A-Z][^''\s/]*\d|\d[^''\s/]*[A-Z])[^''\s/]*)'''
    examples: ["    connect(api_key, user)\n            │        └ 'ann'\n            └ 'FILL'"]
    counterexamples: ["    connect(api_key, user)\n            │        └ 'ann'\n            └ None"]
