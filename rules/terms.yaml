# Pieces that any pattern can name as {term}. The examples of the entries that use them test them.
month: '(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)'
weekday: '(?i-u:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)'
month_and_day: '(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])'
am_or_pm: '[ \x{202f}]?(?:[AP]M\b|[ap]m\b|[ap]\.m\.)'
clock: '\d\d?:\d\d:\d\d(?:[.,]\d{1,9}|:\d{3}(?:\d{3})?\b)?{am_or_pm}?'
compact_clock: '(?:[01]\d|2[0-3])[0-5]\d[0-5]\d'
zone_name: '(?:UTC|GMT|[CEW]ES?T|MSK|[ACEMNP][SD]T|A[CEW][SD]T|AK[SD]T|NZ[SD]T|[BHIJK]ST|IDT|HKT|SGT|PKT|SAST|WIB|[CEW]AT)\b'
# After a space, +10 is more often a number than an offset.
zone: 'Z| ?(?:UTC|GMT)[+-]\d\d?(?::?\d\d)?\b(?: \([A-Z][A-Za-z ]+ Time\))?|(?: ?[+-](?:0\d|1[0-4]):?(?:00|30|45)| ?[+-]0\d|[+-]1[0-4])\b(?: {zone_name})?| ?{zone_name}'
date: '\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[/.-]\d\d?[/.-]\d\d(?:\d\d)?|\d\d[-/]\d\d|\d\d?/\d\d?|\d\d\.\d\d\.|\d\d?月\d\d?日|(?:20)?\d\d{month_and_day}|\d\d?(?:st|nd|rd|th|\.)?[/ .-]?{month}(?:[/ .-]?\d{4}|[/ .-]\d\d)?|(?:\d{4}[/ .-])?{month}(?:\.? +|[/-])\d\d?(?:st|nd|rd|th)?(?:(?:,? |[/-])\d{4})?'
iso_stamp: '\d{4}-\d\d-\d\d[T ]{clock}{zone}?'
# As ctime and date write it.
year_last_stamp: '(?:{weekday} )?{month} +\d\d? \d\d:\d\d:\d\d(?:\.\d{1,9})?(?: {zone_name}| [+-]\d\d(?:\d\d)?)? 20[0-3]\d\b'
stamp: '{year_last_stamp}|(?:(?:{weekday},? )?{date}(?:[T:_]|,? +(?:- |at )?))?(?:[上下]午 ?)?{clock}{zone}?'
# These are times only as a whole: with their date, and with every number in its range.
joined_stamp: '(?:\d{4}[-/.]\d\d[-/.]\d\d|20\d\d{month_and_day})(?:-\d\d?:\d\d?:\d\d?(?:[.,:]\d{1,9})?|[T _-][0-2]\d[.-][0-5]\d[.-][0-5]\d(?:[.,]\d{1,9})?)|(?:20\d\d{month_and_day}[T _-]?|\d\d{month_and_day}[ _-]|{month_and_day}/|\d{4}-\d\d-\d\d[T_]){compact_clock}(?:[.,]\d{1,9}|\d{3})?|{month_and_day} \d\d:\d\d:\d\d\.\d{6}'
minute_stamp: '(?:{weekday},? )?{date}(?:T|,? +(?:at )?)[0-2]?\d:[0-5]\d{am_or_pm}?|[01]?\d:[0-5]\d{am_or_pm}'
epoch: '1\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?\b'
level: 'TRACE|DEBUG|DBUG|INFO|NOTICE|SUCCESS|WARNING|WARN|ERROR|ERRO|EXCEPTION|SEVERE|CRITICAL|CRIT|FATAL'
any_level: '(?i-u:{level})'
level_word: '(?i-u:informational|information|info|inf|notice|success|log|debug|dbug|dbg|trace|trce|trc|verbose|vrb|finest|finer|fine|warning|warn|wrn|error|erro|eror|err|exception|severe|critical|crit|crt|fatal|fata|ftl|panic|alert|emergency|emerg)\b'
# One field of a header: a name, a path, a number or an id.
field: '[\w@$~][\w./@$#~+\\-]*(?:<\w+>[\w.]*)?|<\w+>|/[\w./-]+|[?-]'
any_stamp: '{stamp}|(?:{joined_stamp}|{minute_stamp}){zone}?|{epoch}'
logger: '(?:[a-z_]\w*\.)*[a-z_][\w-]*'
method: 'GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS'
url: '(?:(?:https?|wss?)://|/)[^\s"'']*'
password_name: '(?i:pass(?:w(?:or)?d\d?|_?phrase)|[_-]pwd?\b|(?:a(?:dmin|uth)|d(?:b|efault)|ftp|m(?:ail|q|ysql)|p(?:g|roxy)|r(?:edis|oot)|smtp|user)[_-]pass|sshpass)'
secret_name: '{password_name}|(?i:secret|token|credentials?|jwt|authorization|(?:a(?:pi|pp|ccess|ccount|es|uth)|encrypt(?:ion)?|license|master|private|s(?:ecret|igning|ubscription))[_-]?key)'
# Between a name and its quoted value. SQLAlchemy numbers its parameters, and rich wraps lines inside a box.
holds: '(?:s|_+m?\d+)?(?:\\*["'']\]?)? ?(?::|=>?)[\s│]*'
# Between two arguments of a command, in a shell's form or as a list.
next_argument: ' +\\*["'']?|\\*["''], ?\\*["'']'
secret_flag: '--(?:[a-z]+[_-])*(?:pass(?:word|wd|phrase)?|requirepass|token|(?:api|access|secret)[_-]?key|secret)'
before_quote: '{secret_name}{holds}(?:\[\s*|SecretStr\()?|{secret_flag}(?: |\\*["''], ?)'
# A value without quotes. With `bare_end` after it, it goes on over & , and ; unless another `name=` follows.
bare_value: '(?:\w["'']\w|\)*[^\s"''\\&,;)<]|<[^\s/"'']|\\+[^\s"''\\nrt])+(?:[&,;]+(?:\w["'']\w|\)*[^\s"''\\&,;)=])+=*)*'
bare_end: '\)*(?:[\s"''\\&,;<]|$)'
# What stands before a value that only has a secret's name: a cursor, a count, a switch, or a tokenizer's piece.
harmless_name: '(?i:(?:page|next|continuation|cursor|sync|cancel|cancellation|eos|bos|pad|unk|sep|cls|mask|stop|first|last|total|prompt|completion|output|max|num|used|cached)[_-]?tokens?|(?:\b(?:has|is|use|show|needs?|requires?|forgot)|hashed)[_-]?password|/etc/passwd)[\\"''\]:= ]*'
# A source line of a traceback, up to a keyword argument or an assignment. What follows without quotes is code.
in_source_line: '(?:, line \d+, in \S+(?:\n(?: +\| )?   [^\n└>|]*)+|(?:│ [❱ ] +\d+|(?m:^)>  ) [^\n]*)(?:(?:\(|, |  )\w+(?:=|: )| [\w.]+ = )'
word: '[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*(?:\d{1,4}[a-z]?)?|[A-Z]+\d{0,4}|\d+[A-Za-z]?'
# Names, numbers and ids: long, but not random.
readable: '[./]*{word}(?:[_./=+-]+{word})*[./]?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
masked: '\*+|[^\n]*(?:\*\*\*|•••|[xX]{6})[^\n]*|\[lbs-redacted:[^\n]*|[xX#•]{3,}|(?:\[|%5B)(?i:redacted|masked|hidden|filtered|provided|scrubbed)[^\n]*'
password_hash: '\$(?:2[abxy]?|argon2(?:id?|d)|scrypt|pbkdf2[\w-]*|[156y])\$[^\n]{16}[^\n]*|(?:pbkdf2|scrypt|argon2|bcrypt|SCRAM-SHA-256|sha(?:1|256|512))(?:_sha\d+)?[$:][^\n]+|md5[0-9a-f]{32}'
# What stands in a secret's place without being one.
placeholder: '{masked}|{password_hash}|[^\n]*(?:\.\.\.|…)[^\n]*|\$(?:[A-Z_]+\d?|[a-z_]+)(?:_[A-Z\d]+)*(?:[/:.,;)][^\n]*)?|\$[{(][^\n]*|\$\d\d?(?:(?:::|,)[^\n]*)?|[<{][^\n]*[>}]|\{\{[^\n]*|%s\W*|%\(\w+\)?s?\W*|\([a-z ]+\)?|(?i:(?:sk-)?(?:your|my|example|placeholder|dummy)[_-][a-z_-]+[.,;]?|redacted|changeme|undefined|none|null|true|false)'
# A word that tells about a secret, in the place of its value.
about_secret: '(?i:(?:not|un)?[ _-]?(?:set|given|provided|configured|changed|specified|used)|(?:dis|en)abled|(?:in)?(?:valid|correct)|yes|no|on|off|ok|nil|n/a|empty|blank|present|absent|missing|required|optional|anonymous|wrong|weak|strong|mismatch|reset|updated|accepted|rejected|failed|success|error|hidden|masked|filtered|unknown|string|str|text|argument|parameter|too[ _](?:short|long)|same-origin|(?:refresh|expir|revok)ed[\w-]*|[?-])[^\w]?'
# Where a secret is kept: a variable, an address or a file.
reference: '[A-Z]+(?:_[A-Z]+)+|(?:https?://|[.~]{0,2}/\.?[a-z]+[/.]|[A-Z]:[\\/])[^\n]*|[a-z][a-z-]+(?:/(?:[a-z][a-z-]+|\d{1,12}))+|[\w./-]+\.(?:json|pem|ya?ml|txt)'
# An expression that yields a secret.
expression: '(?:[a-z_][a-z_\d]*\.)*[A-Za-z_]+[(\[][A-Za-z_.,=*()\[\]]*(?:\d\])?|(?:[a-z_]+\.)+[A-Za-z_]+|[a-z_]*(?:key|token|secret|password|passwd)|[bfru]["''][^\n]*|:[a-z_]+\d*|(?:None|True|False)\W*'
# What follows a string such as "Password: ", whose closing quote looks like an opening one.
string_end: '[),\]}]+(?:[ .,:][^\n]*)?| [+%] [^\n]*|\.format\([^\n]*'
# SQLAlchemy's errors list the parameters in the order of the statement's columns.
sql_column: '[\w."`]+(?: ?= ?(?:\?|%s|\$\d+[:A-Z]*))?(?:, ?| AND )'
sql_secret: '[\w."`]*(?:passw(?:or)?d|secret|token|api_key)["`]?(?:[,)]| ?= ?[?%$])[^\n]*\n\[parameters: \[?\('
sql_parameter: '(?:''[^''\n]*''|"[^"\n]*"|[\w.-]+(?:\([^()\n]*\))?), '
status: '[1-5]\d\d'
this_machine: 'localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]'
loopback: '(?:https?|wss?)://{this_machine}(?::\d+)?'
# The names under which a structured log tells of a request.
method_name: '(?:(?:http|[Rr]equest|req)[._]?)*(?:[Mm]ethod|verb)'
path_name: '(?:(?:(?:http|[Rr]equest|req|raw|full|url)[._]?)*(?:[Pp]ath|[Uu]r[il]|[Rr]oute|[Tt]arget|endpoint)|url\.(?:full|original))'
status_name: '(?:(?:http|[Rr]esponse|res|Downstream)[._]?)*[Ss]tatus(?:_?[Cc]ode)?|(?:http|response)[._]?[Cc]ode'
path_key: '[ ."'']{path_name}(?:=|["'']?: ?)["'']?'
status_key: '(?:status(?:_code)?|(?:http|response)_code)(?:=|["'']?: ?)["'']?'
# In the name of a field that holds a user's or a model's words.
chat_name: '(?i:message|msg|text|content|prompt|query|question|answer|reply|input|body|chat)'
model: '\b(?i:llm|model|provider|openai|anthropic|gemini|deepseek|ollama|dify|chat completion|completion|embedding)'
platform: '(?i:discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform)|飞书|钉钉|微信'
# The browsers' words for a request that they gave up themselves.
cancelled: 'net::ERR_(?:ABORTED|BLOCKED_BY_CLIENT|CACHE_MISS)|NS_BINDING_(?:ABORTED|CANCELLED)|Frame load interrupted|NS_ERROR_ABORT|(?:Load request )?[Cc]ancell?ed\b'
# What may stand before a level in a header: words with a digit or a sign in them, and single plain words between those.
header_words: '(?:(?:[A-Za-z]+ +){0,2}\S*[^A-Za-z\s,]\S*\s+){1,10}(?:[A-Za-z]+ +)?'
# The usual values of PostgreSQL's log_line_prefix: a time with its zone, then the process, the user and the database.
postgres_stamp: '\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{3})? (?:[A-Z]{3,5}|[+-]\d\d(?:\d\d)?)'
postgres_session: '(?::\S*:| )\[\d+(?:-\d+)?\]:? *(?:\S*[\d@=]\S* +)*'
uuid_id: '[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}'
long_id: '{uuid_id}|[0-9a-fA-F]{32}'
# An id after its label. It takes in the start of a redactor's marker, so that no part of a hidden value passes for an id.
id_value: '[\w-](?:[\w.:/+=-]*[\w=-])?(?:\[lbs-)?'
# After a colon a word may well be prose, as in `request_id: missing`.
id_with_digit: '[A-Za-z_-]*\d(?:[\w.:/+=-]*[\w=-])?(?:\[lbs-)?'
json_id: '"-*[^"\\\s-][^"\\\s]*"|\d+'
before_label: '^|[\s\[({|,:"'']'
request_id_name: '(?i-u:(?:request|req)[_.-]?id)'
request_id_header: '(?i-u:x[_-](?:request|correlation|amzn[_-]request)[_-]?id|(?:request|correlation)-id)'
trace_id_name: '(?i-u:(?:otel|dd\.|x-b3-)?trace[_.-]?id)'
task_id_name: '(?i-u:(?:celery[_.])?(?:task|job)[_.-]?id)'
# What stands in an id's place without being one: a placeholder, a variable's name or a hidden value.
no_id: '^(?:(?:0x)?[0-]*|(?i-u:none|null|nil|undefined|unknown|unset|missing|n/?a|true|false|no[_-][a-z_-]+|[a-z_.]*(?:request|req|trace|task|job|correlation)[_.-]?id|self\.[a-z_.]+))$|\[(?:lbs-|(?i-u:redacted|filtered))|^[<*%${?]'
# Parts of a message whose ids are not the record's: a query, SQL, a quoted value, an exception's text, a provider's answer.
quoted_text: '\?[^\s"]+| (?:WHERE|SET) [^/]*|=(?:"(?:[^"\\ ]|\\.)* (?:[^"\\]|\\.)*"|''(?:[^''\\ ]|\\.)* (?:[^''\\]|\\.)*'')|(?:[:=-] ?|\()(?:b?["''])?\{(?:.*\}|.*)|(?:Error|Exception)\(.*\)|(?:\w(?:Error|Exception)(?::|\])|Error code:|Status ?Code: \d+[,;]) (?:[^{\[]*\{.*\}|[^\[]*)'
# In a structured record, an object that holds a client's data or another system's answer.
foreign_object: '(?i-u:(?:[\w.]*[_.])?(?:err|error|exc|exception|cause|response|responsemetadata|upstream|provider|body|payload|result|args|kwargs|params|query|form|parent|user)|\$metadata)'
# In a header: an id that a word before it gives to something else, a span's id after its trace's, or a thread's number or address.
id_of_another_thing: '(?:^|[\s\[|(])(?:(?i-u:user|session|tenant|span|trace|thread|pid|tid|host|job|task)(?:[_-]?(?i-u:id))?[ :=]+\[?|Worker:? \[?)[0-9a-fA-F-]{8,}|\[[A-Z]?[a-z_]+:? {long_id}|(?i-u:trace_?id)[=:] ?\w+\]? \[[0-9a-f]{16}\]|\[(?:\d{8,31}|(?:0000)?(?:7f|ff)[0-9a-f]{10}|0000[0-9a-f]{4,12})\]'
