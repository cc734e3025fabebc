# Keys that their own text gives away, so that they need no name in front. secrets.yaml describes the fields.
# Every entry adds to the cost of a scan, so vendors whose keys are built alike share one.
# A pattern that starts with a counted class, such as \w{14}, makes logs full of ids many times slower to search.
# A length is a minimum: the rest of the token is hidden too.
# In examples, <32:hex> stands for 32 random characters of that alphabet; see docs/rules.md.
format_version: 1
secrets:
  - id: private-key
    before: '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr]|(?:Proc-Type|DEK-Info): [\w,-]+|(?:Version|Comment): [^\n\\]*[\n\\]n?)*'
    secret: '[A-Za-z0-9+/=]{16,}(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]+)*'
    examples:
      - "-----BEGIN PRIVATE KEY-----\n<64:base64>\n<40:base64>\n-----END PRIVATE KEY-----"
      - '"-----BEGIN RSA PRIVATE KEY-----\n<64:base64>\n"'
      - "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: GnuPG v2\n\n<64:base64>\n-----END PGP PRIVATE KEY BLOCK-----"
    counterexamples: ['expected a file that starts with -----BEGIN PRIVATE KEY----- here']

  - id: jwt
    secret: 'eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*'
    examples: ['eyJ<33:base64url>.<60:base64url>.<43:base64url>']
    counterexamples: ['cursor eyJ<40:base62>']

  # A prefix that is rare in other text, and then any token that is not made of words.
  - id: api-key
    before: '\b|\\[nt]|%[0-9A-Fa-f]{2}|\\u[0-9a-fA-F]{4}|_'
    secret: |-
      (?x:
        (?: sk- | gsk_ | xai- | hf_ | lbk_ | AIza | tvly- | nvapi- | pplx- | lsv2_(?:pt|sk)_ | pcsk_ | jina_ | wandb_v1_
          | [sr]k_(?:live|test|prod)_ | whsec_ | sq0(?:atp|csp)- | pdl_(?:live|sdbx)_apikey_ | FLWSECK(?:_TEST)?-
          | pypi- | npm_ | dckr_[op]at_ | rubygems_ | CCIP(?:AT|RJ)_ | sb_secret_ | AVNS_ | GOCSPX- | tskey-[a-z]+-
          | x(?:key|smtp)sib- | SG\.[\w-]{22}\. | NR(?:AK|AA|II|IQ)- | PMAK- | fig[dou]_ | CFPAT- | AGE-SECRET-KEY-
        ) [\w-]{16,}
      | (?: ya29\.(?:[a-z]\.)? | hv[sbr]\. | dp\.(?:st|pt|ct|sa|said|scim|audit)\.(?:[a-z0-9_-]+\.)?
          | pscale_(?:tkn|pw|oauth)_(?:[\w-]*\.)*
        ) [\w-]{16,} (?:\.[\w-]+)*
      )
    # As {readable}, but no word has more than 20 letters. A pod's name may end with Kubernetes' suffix.
    harmless: &words |-
      {placeholder}|(?x:
        (?: (?: [A-Z]?[a-z]{1,20} (?:[A-Z][a-z]{2,20})* (?:\d{1,4}[a-z]?)? | [A-Z]{1,20}\d{0,4} | \d+[A-Za-z]? )
            (?:[_.-]+|\b)
        )+ (?:[b-df-hj-np-tv-xz2-9]{8,10}-[b-df-hj-np-tv-xz2-9]{5})?
      )
    harmless_after: &inside-image ';base64,[A-Za-z0-9+/]*'
    examples:
      # Model providers
      - 'sk-<48:base62>'  # OpenAI, Moonshot and many gateways
      - 'sk-proj-<156:base64url>'  # OpenAI project
      - 'sk-svcacct-<156:base64url>'  # OpenAI service account
      - 'sk-ant-api03-<93:base64url>AA'  # Anthropic
      - 'sk-or-v1-<64:hex>'  # OpenRouter
      - 'sk-<32:hex>'  # DeepSeek, DashScope
      - 'sk-<48:[a-z]>'  # SiliconFlow
      - 'sk-lf-<uuid>'  # Langfuse
      - 'gsk_<52:base62>'  # Groq
      - 'xai-<80:base62>'  # xAI
      - 'hf_<34:[A-Za-z]>'  # Hugging Face
      - 'lbk_<43:base64url>'  # LangBot
      - 'AIza<35:base64url>'  # Google
      - 'tvly-dev-<32:base62>'  # Tavily
      - 'nvapi-<64:base64url>'  # NVIDIA
      - 'pplx-<48:base62>'  # Perplexity
      - 'lsv2_pt_<32:hex>_<10:hex>'  # LangSmith
      - 'pcsk_<6:base62>_<63:base62>'  # Pinecone
      - 'jina_<32:hex><28:base64url>'  # Jina
      - 'wandb_v1_<27:base62>_<49:base62>'  # Weights & Biases
      # Payment
      - 'sk_live_<99:base62>'  # Stripe, Clerk
      - 'rk_test_<99:base62>'  # Stripe, restricted
      - 'whsec_<32:base62>'  # Stripe webhook
      - 'sq0atp-<22:base64url>'  # Square
      - 'sq0csp-<43:base64url>'  # Square application
      - 'pdl_live_apikey_<26:[a-z0-9]>_<22:base62>_<3:base62>'  # Paddle
      - 'FLWSECK-<32:hex>-X'  # Flutterwave
      # Package indexes and CI
      - 'pypi-AgEIcHlwaS5vcmc<150:base64url>'  # PyPI
      - 'npm_<36:base62>'  # npm
      - 'dckr_pat_<27:base64url>'  # Docker Hub
      - 'rubygems_<48:hex>'  # RubyGems
      - 'CCIPAT_<22:base62>_<40:hex>'  # CircleCI
      # Cloud and databases
      - 'ya29.<160:base64url>'  # Google access token
      - 'ya29.c.<160:base64url>'  # Google service account
      - 'GOCSPX-<28:base64url>'  # Google OAuth client
      - 'tskey-auth-<17:base62>-<33:base62>'  # Tailscale
      - 'sb_secret_<31:base64url>'  # Supabase
      - 'AVNS_<19:base64url>'  # Aiven
      - 'pscale_tkn_<43:base64url>'  # PlanetScale
      - 'pscale_pw_<12:base62>.<30:base64url>'  # PlanetScale password
      # Mail, monitoring and other services
      - 'SG.<22:base64url>.<43:base64url>'  # SendGrid
      - 'xkeysib-<64:hex>-<16:base62>'  # Brevo
      - 'xsmtpsib-<64:hex>-<16:base62>'  # Brevo SMTP
      - 'NRAK-<27:[A-Z0-9]>'  # New Relic
      - 'NRII-<32:base64url>'  # New Relic insert key
      - 'PMAK-<24:hex>-<34:hex>'  # Postman
      - 'figd_<40:base64url>'  # Figma
      - 'CFPAT-<43:base64url>'  # Contentful
      # Secret managers
      - 'hvs.<90:base64url>'  # Vault
      - 'hvb.<138:base64url>'  # Vault batch token
      - 'dp.st.dev_2.<43:base62>'  # Doppler service token
      - 'dp.pt.<43:base62>'  # Doppler
      - 'AGE-SECRET-KEY-1<58:[A-Z0-9]>'  # age
      # After other text
      - '密钥sk-proj-FILL'
      - 'key_sk-FILL'
      - '\u5bc6sk-FILL'
      - 'a%2Csk-FILL'
    counterexamples:
      - 'key sk-proj-************3333'
      - 'task-FILL done'
      - 'model sk-learn-pipeline-default-v2'
      - 'calling hf_hub_download_with_retry'
      - 'model hf_internal_testing_tiny2'
      - 'npm_config_globalIgnoreFile=1'
      - 'pod pypi-server-7d9f8b6c5d-x2k4p'
      - 'pk_live_<99:base62>'
      - 'sb_publishable_<31:base64url>'
      - 'sq0idp-<22:base64url>'
      - 'jina_embeddings_v2_base_en'
      - 'hvs.client.read_secret_version_metadata'
      - 'data:image/png;base64,<40:base64>/AIza<40:base62>'

  - id: github
    secret: '(?:gh[pousr]_|github_pat_)[\w-]{20,}|glpat-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]+|\.[0-9a-z]{9}\b)?'
    harmless: '{placeholder}|[a-z]{1,19}(?:[_-]+[a-z]{1,19})*[_-]*'
    examples:
      - 'ghp_<36:base62>'
      - 'gho_<36:base62>'
      - 'ghs_<36:base62>'
      - 'github_pat_<22:base62>_<59:base62>'
      - 'glpat-<20:base64url>'  # GitLab
      - 'glpat-<51:base64url>.01.<9:[a-z0-9]>'  # GitLab, routable
    counterexamples: ['ghp_xxxxxxxxxxxxxxxxxxxxxxxx', 'github_pat_for_the_release_workflow']

  - id: aws
    # A word's start, also after an escape.
    before: &word-start '\b|\\[nt]|%[0-9A-Fa-f]{2}|\\u[0-9a-fA-F]{4}'
    secret: '(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}'
    after: '\b'
    harmless_after: *inside-image
    examples: ['AKIA<16:[A-Z2-7]>', 'ASIA<16:[A-Z2-7]>']
    counterexamples: ['region ASIA', 'role AROA<17:[A-Z2-7]>']

  - id: telegram
    secret: '\d{8,10}(?::|%3[aA])A[\w-]{34,}'
    examples: ['<10:digits>:AA<33:base64url>', 'POST /bot123456789:AAFILLFILL/getMe']
    counterexamples: ['chat 123456789:hello']

  - id: discord
    before: *word-start
    secret: '[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}'
    harmless: '{readable}'
    examples: ['MT<24:base62>.<6:base64url>.<38:base64url>']
    counterexamples: ['MessageProcessorStageBase.worker.handle_incoming_message_event']

  - id: slack
    secret: '(?:(?:xoxe\.)?xox[abceprs]|xapp|xwfp)-[\w-]{16,}|xoxd-[\w%+/-]{16,}=*'
    harmless: '{placeholder}|[a-z_-]+'
    examples:
      - 'xoxb-<13:digits>-<13:digits>-<24:base62>'
      - 'xoxp-<13:digits>-<13:digits>-<13:digits>-<32:hex>'
      - 'xapp-1-A<10:[A-Z0-9]>-<13:digits>-<64:hex>'
      - 'xoxe.xoxp-1-<160:base62>'
      - 'xoxc-<13:digits>-<13:digits>-<64:hex>'
      - 'xoxd-<80:base64>'
    counterexamples: ['xoxb-your-token-goes-here']

  # Whoever has the URL can post.
  - id: webhook
    before: |-
      (?x: hooks\.slack\.com/(?:services|workflows|triggers)/ | discord(?:app)?\.com/api/(?:v\d+/)?webhooks/
      | /bot/v2/hook/ | /robot/send\?access_token= | /cgi-bin/webhook/(?:send|upload_media)\?key=
      | office\.com/webhook(?:b2)?/ | hooks\.zapier\.com/hooks/catch/ | maker\.ifttt\.com/trigger/[\w/-]+/key/
      | \.make\.com/ | hc-ping\.com/ | api\.day\.app/ | api\.netlify\.com/build_hooks/ | /v1/integrations/deploy/
      )
    secret: '[\w/-]{16,}(?:@[\w-]+/IncomingWebhook/[\w/-]+)?'
    harmless: '{placeholder}|[A-Za-z]{1,20}(?:[_/-]+(?:[A-Za-z]{1,20}|\d+))*/?|\d+/?'
    examples:
      - 'https://hooks.slack.com/services/T<10:[A-Z0-9]>/B<10:[A-Z0-9]>/<24:base62>'
      - 'https://hooks.slack.com/triggers/T<10:[A-Z0-9]>/<13:digits>/<32:hex>'
      - 'https://discord.com/api/webhooks/<19:digits>/<68:base64url>'
      - 'https://discord.com/api/v10/webhooks/<19:digits>/<68:base64url>'
      - 'https://open.feishu.cn/open-apis/bot/v2/hook/<uuid>'
      - 'https://oapi.dingtalk.com/robot/send?access_token=<64:hex>'
      - 'https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=<uuid>'
      - 'https://shop.webhook.office.com/webhookb2/<uuid>@<uuid>/IncomingWebhook/<32:hex>/<uuid>'
      - 'https://hooks.zapier.com/hooks/catch/<8:digits>/2<6:[a-z0-9]>/'
      - 'https://maker.ifttt.com/trigger/deployed/with/key/<22:base62>'
      - 'https://hook.eu1.make.com/<32:[a-z0-9]>'
      - 'https://hc-ping.com/<uuid>'
      - 'https://api.day.app/<22:base62>'
      - 'https://api.netlify.com/build_hooks/<24:hex>'
      - 'https://api.vercel.com/v1/integrations/deploy/prj_<28:base62>/<10:base62>'
    counterexamples:
      - 'POST https://hooks.slack.com/services/***'
      - 'https://hooks.slack.com/services/YOUR/WEBHOOK/GOES_HERE'
      - 'GET https://discord.com/api/v10/webhooks/<19:digits>'
      - 'https://www.make.com/en/integrations/google-sheets'

  # A short prefix, or a layout of its own. It must start a token, and have a long random part.
  - id: service-key
    shape: api-key
    before: '\\[nt]|%[0-9A-Fa-f]{2}|\\u[0-9a-fA-F]{4}|^|[^\w-]'
    secret: |-
      (?x:
        (?: do[opr]_v1_ | cf(?:k|ut|at)_ | vc[piark]_ | nf[pcoub]_ | sbp_(?:v0_|oauth_)? | napi_ | xau_ | pul- | pnu_ | pnb_
          | bk(?:ua|aa|ct)_ | sq[upa]_ | sgp_(?:[0-9a-f]+_|local_)? | tfp_ | shp(?:at|ca|pa|ss)_ | shippo_(?:live|test)_
          | mlsn\. | sntry[ua]_ | glsa_ | phx_ | ntn_ | lin_(?:api|oauth)_ | r8_ | csk- | rpa_ | llx- | api_org_ | ragflow-
          | pylf_v\d_[a-z]+_ | hc[a-z]ik_ | e2b_ | rdme_ | CLOJARS_ | sha256~
        ) [A-Za-z0-9]{24} [\w-]*
      | (?: gl(?:oas|dt|rtr?|cbt|ptt|ft|imt|agent|soat|ffct|wt)- | HRKU- | fo1_ | tgp_v1_ | pat-(?:na|eu|ap)\d- | sl\.(?:u\.)?
          | access-(?:sandbox|development|production)- | access_token\$(?:production|sandbox)\$\w+\$ | APP_USR-\d+-\d{6}-
          | bce-v3/ALTAK-\w+/ | dt0[cs]\d\d\.[A-Z0-9]+\. | [A-Za-z0-9]+\.atlasv1\. | signkey-(?:prod|test)- | 1//0
          | mdb_sa_sk_ | xa[ap]t- | duffel_(?:live|test)_ | fio-u- | AQ\.Ab | t-g10
        ) [\w-]{20,} (?:\.[\w-]+)*
      | (?: sntrys_ | glc_ | ops_ey | sk\.eyJ | fm(?:1[ar]|2)_ | ABSK | bedrock-api-key- | AT[AC]TT3x | BBDC- )
        (?:[\w+/=-]|%2[BbFf]|%3[Dd]){32,} (?:\.[\w-]{20,})?
      | (?: syt_\w+_[A-Za-z]{20}_ | KEY[0-9A-F]{32}_ | AAAA[\w-]{7}:APA91b ) [\w-]{6,}
      | [A-Za-z0-9]+JQQJ99[A-Za-z0-9]{18,}
      | st\.[0-9a-f-]{36}(?:\.[0-9a-f]{32})+
      | [0-9a-f]{32}-(?:us\d\d?|[0-9a-f]{8}-[0-9a-f]{8})\b
      | pat[A-Za-z0-9]{14}\.[0-9a-f]{16,}
      | [\w.~-]+Q~[\w.~-]{30,}[\w~-]
      )
    harmless: *words
    examples:
      # Cloud, hosting and databases
      - 'dop_v1_<64:hex>'  # DigitalOcean
      - 'doo_v1_<64:hex>'  # DigitalOcean OAuth
      - 'cfut_<48:base62>'  # Cloudflare user token
      - 'cfat_<48:base62>'  # Cloudflare account token
      - 'cfk_<48:base62>'  # Cloudflare global key
      - 'vcp_<56:base62>'  # Vercel
      - 'nfp_<36:base62>'  # Netlify
      - 'HRKU-<60:base64url>'  # Heroku
      - 'HRKU-<uuid>'  # Heroku, older
      - 'fo1_<43:base64url>'  # Fly.io
      - 'fm2_<200:base64>'  # Fly.io macaroon
      - '<3:base62>8Q~<34:base64url>'  # Microsoft Entra client secret
      - '<52:base62>JQQJ99<26:base62>'  # Azure AI services, Azure DevOps
      - 'sha256~<43:base62>'  # OpenShift
      - 'mdb_sa_sk_<40:base64url>'  # MongoDB Atlas
      - 'AAAA<7:base64url>:APA91b<134:base64url>'  # Firebase Cloud Messaging
      - '1//0<100:base64url>'  # Google refresh token
      - 'sbp_<40:hex>'  # Supabase
      - 'napi_<64:[a-z0-9]>'  # Neon
      - 'xau_<33:base62>'  # Xata
      - 'pul-<40:hex>'  # Pulumi
      - '<14:base62>.atlasv1.<67:base62>'  # HCP Terraform
      - 'pnu_<36:base62>'  # Prefect
      - 'signkey-prod-<64:hex>'  # Inngest
      # Source hosting and CI
      - 'gldt-<20:base64url>'  # GitLab deploy token
      - 'glrt-<40:base64url>.01.<9:[a-z0-9]>'  # GitLab runner
      - 'glcbt-64_<20:base64url>'  # GitLab job
      - 'glptt-<40:hex>'  # GitLab trigger
      - 'gloas-<64:hex>'  # GitLab OAuth application
      - 'glagent-<50:base64url>'  # GitLab agent
      - 'ATATT3x<176:base64url>=<8:[0-9A-F]>'  # Atlassian
      - 'ATCTT3x<176:base64url>=<8:[0-9A-F]>'  # Bitbucket
      - 'BBDC-<44:base64>'  # Bitbucket Data Center
      - 'bkua_<40:hex>'  # Buildkite
      - 'squ_<40:hex>'  # SonarQube
      - 'sgp_<16:hex>_<40:hex>'  # Sourcegraph
      - 'CLOJARS_<60:hex>'  # Clojars
      # Payment and shops
      - 'shpat_<32:hex>'  # Shopify
      - 'shpss_<32:hex>'  # Shopify application
      - 'shippo_live_<40:hex>'  # Shippo
      - 'access-production-<uuid>'  # Plaid
      - 'access_token$production$<16:[a-z0-9]>$<32:hex>'  # Braintree
      - 'APP_USR-<16:digits>-<6:digits>-<32:hex>-<9:digits>'  # Mercado Pago
      # Mail and monitoring
      - '<32:hex>-us14'  # Mailchimp
      - 'mlsn.<64:hex>'  # MailerSend
      - '<32:hex>-<8:hex>-<8:hex>'  # Mailgun
      - 'KEY<32:[0-9A-F]>_<22:base62>'  # Telnyx
      - 'pylf_v1_us_<44:base62>'  # Logfire
      - 'hcaik_<58:[a-z0-9]>'  # Honeycomb
      - 'xaat-<uuid>'  # Axiom
      - 'sntryu_<64:hex>'  # Sentry
      - 'sntrys_eyJ<120:base64>=_<43:base64>'  # Sentry organization
      - 'glsa_<32:base62>_<8:hex>'  # Grafana
      - 'glc_eyJ<120:base64>=='  # Grafana Cloud
      - 'dt0c01.<24:[A-Z2-7]>.<64:[A-Z2-7]>'  # Dynatrace
      - 'phx_<47:base62>'  # PostHog
      # Other services
      - 'ntn_<11:digits><35:base62>'  # Notion
      - 'lin_api_<40:base62>'  # Linear
      - 'pat<14:base62>.<64:hex>'  # Airtable
      - 'pat-na1-<uuid>'  # HubSpot
      - 'sl.<136:base64url>'  # Dropbox
      - 'tfp_<44:base62>_<14:base62>'  # Typeform
      - 'rdme_<70:[a-z0-9]>'  # ReadMe
      - 'duffel_live_<43:base64url>'  # Duffel
      - 'fio-u-<64:base64url>'  # Frame.io
      - 'syt_<8:base62>_<20:[A-Za-z]>_<6:base62>'  # Matrix
      - 't-g10<38:base62>'  # Feishu tenant token
      - 'st.<uuid>.<32:hex>.<32:hex>'  # Infisical
      - 'sk.eyJ<70:base64url>.<22:base64url>'  # Mapbox
      - 'ops_eyJ<250:base64>'  # 1Password
      # Model providers
      - 'r8_<37:base62>'  # Replicate
      - 'csk-<48:[a-z0-9]>'  # Cerebras
      - 'rpa_<46:base62>'  # RunPod
      - 'llx-<48:base62>'  # LlamaCloud
      - 'e2b_<40:hex>'  # E2B
      - 'ragflow-<32:base62>'  # RAGFlow
      - 'AQ.Ab<48:base64url>'  # Vertex AI
      - 'api_org_<34:[A-Za-z]>'  # Hugging Face organization
      - 'tgp_v1_<43:base64url>'  # Together
      - 'bce-v3/ALTAK-<21:base62>/<40:hex>'  # Baidu Qianfan
      - 'ABSK<128:base64>'  # Amazon Bedrock
      - 'bedrock-api-key-<200:base64>'  # Amazon Bedrock, short-term
    counterexamples:
      - 'phc_<43:base62>'
      - 'pod ragflow-server-7d9f8b6c5d-x2k4p'
      - 'volume ragflow-<uuid>'
      - 'syt_load_settings'
      - 'pk.eyJ<70:base64url>.<22:base64url>'
      - 'APP_USR-<uuid>'
      - 'link-sandbox-<uuid>'
      - 'napi_register_module_v1'
      - 'napi_createThreadsafeFunctionWithContext'
      - 'shpat_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
      - 'access-production-database-read-only-role'
      - 'pod access-production-api-7d9f8b6c5d-x2k4p'
      - 'sl.connection_pool_manager.acquire'
      - 'bucket <32:hex>-us-east-1'
      - 'glc_refresh_all_dashboards_and_folders_now'

  # The prefix is also a word, or starts ids of other kinds, so a hash or a number after it is no key.
  - id: provider-key
    shape: api-key
    before: *word-start
    secret: |-
      (?x: (?:app-|dataset-|rnd_|fw_)[A-Za-z0-9]{24,}\b | (?:secret_|pat_|sat_)[A-Za-z0-9]{43,} | npg_[A-Za-z0-9]{12,}
      | re_[A-Za-z0-9]{8}_[A-Za-z0-9]{20,} | pa-[\w-]{43,} | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b
      )
    harmless: '{placeholder}|{readable}|[a-z]+[_-][0-9a-f]+|[0-9a-f.]+|(?:pa-|re_)[a-z0-9_-]+'
    examples:
      - 'app-<24:base62>'  # Dify
      - 'dataset-<24:base62>'  # Dify knowledge base
      - '<32:hex>.<16:base62>'  # Zhipu
      - 'pat_<64:base62>'  # Coze
      - 'fw_<24:base62>'  # Fireworks
      - 'pa-<43:base64url>'  # Voyage
      - 'rnd_<28:base62>'  # Render
      - 'npg_<12:base62>'  # Neon password
      - 're_<8:base62>_<24:base62>'  # Resend
      - 'secret_<43:base62>'  # Notion, older
    counterexamples:
      - 'pod app-<24:hex>'
      - 'user rnd_<32:hex>'
      - 'secret_<64:hex>'
      - 'refund re_<24:base62>'
      - 're_compiled_patternsForEveryLanguage'
      - 'host pa-<uuid>-worker-1'

  # No separator follows the prefix, or the rest looks like a hash. Base64 and paths hold such text by chance.
  - id: plain-prefix-key
    shape: api-key
    before: '(?:^|[^\w+/.-]|\\[nt]|%[013-9A-Fa-f][0-9A-Fa-f]|%2[02Cc7]|\\u[0-9a-fA-F]{4})'
    secret: |-
      (?x: (?:LTAI|AKID|AKLT|AKCp|cmVmdGtu|ATBB|EZ[AT]K|GR1348941|eyJrIjoi|dG9rO)[\w-]{16,}=*
      | EAA[A-Za-z0-9][\w-]{56,}(?:[+/][\w+/]*)?
      | (?:dapi|SK|SEC|key-|fc-|sk_)[0-9a-f]{32}[\w-]*
      | oy2[a-z0-9]{43}
      | SCT\d+T[A-Za-z0-9]{20,}
      )
    harmless: '{placeholder}|{readable}|[^\n]*[+/][^\n]*'
    harmless_after: '(?i:cache|lock|idempotency|redis)[a-z :=''"]{1,12}'
    examples:
      - 'LTAI<20:base62>'  # Alibaba Cloud
      - 'AKID<32:base62>'  # Tencent Cloud
      - 'AKLT<43:base62>'  # Volcengine
      - 'dapi<32:hex>-2'  # Databricks
      - 'AKCp<69:base62>'  # Artifactory
      - 'cmVmdGtu<56:base62>'  # Artifactory reference token
      - 'ATBB<32:base62>'  # Bitbucket app password
      - 'GR1348941<20:base64url>'  # GitLab runner registration
      - 'EZAK<54:base62>'  # EasyPost
      - 'oy2<43:[a-z2-7]>'  # NuGet
      - 'dG9rO<54:base62>='  # Intercom
      - 'EAAA<60:base64url>'  # Square
      - 'EAAG<180:base62>'  # Meta: Messenger and WhatsApp
      - 'eyJrIjoi<80:base62>=='  # Grafana, older
      - 'SK<32:hex>'  # Twilio
      - 'key-<32:hex>'  # Mailgun
      - 'SEC<64:hex>'  # DingTalk robot
      - 'SCT<6:digits>T<24:base62>'  # ServerChan
      - 'fc-<32:hex>'  # Firecrawl
      - 'sk_<48:hex>'  # ElevenLabs
    counterexamples:
      - 'account AC<32:hex>'
      - 'message SM<32:hex>'
      - 'cache miss for key-<32:hex>'
      - 'session-key-<32:hex>'
      - '<20:base64>/EAAA<80:base62>'
      - 'EAAA<60:base62>+<11:base64>'
      - 'SKIPPED_BECAUSE_OF_A_MISSING_DEPENDENCY'
