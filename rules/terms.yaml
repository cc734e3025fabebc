# Pieces that any pattern can name as {term}. The examples of the entries that use them test them.
month: 'Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec'
clock: '\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:[ \x{202f}]?[AP]M)?'
zone: 'Z| ?[+-]\d\d:?\d\d| UTC| GMT'
date: '\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|20\d\d[01]\d[0-3]\d|\d\d?[/.-]\d\d?[/.-]\d\d(?:\d\d)?|\d\d[-/]\d\d|(?:[A-Z][a-z][a-z], )?\d\d?[/ -]{month}[/ -]\d{4}|(?:[A-Z][a-z][a-z],? )?{month} +\d\d?(?:,? \d{4})?'
stamp: '(?:{date}(?:[T:_]|,? +))?(?:[上下]午 ?)?{clock}{zone}?'
level: 'TRACE|DEBUG|DBUG|INFO|NOTICE|SUCCESS|WARNING|WARN|ERROR|ERRO|EXCEPTION|SEVERE|CRITICAL|CRIT|FATAL'
any_level: '(?i-u:{level})'
logger: '(?:[a-z_]\w*\.)*[a-z_][\w-]*'
method: 'GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS'
url: '(?:(?:https?|wss?)://|/)[^\s"'']*'
secret_name: '(?i:api[_-]?key|apikey|access[_-]?key|private[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|pass(?:wor)?d\d?|passphrase|[_-]pwd|(?:db|admin|root|smtp|mail|user|redis|mysql|pg|auth|proxy|default|ftp)[_-]pass|token|credentials?|jwt|authorization|(?:aes|encrypt|encryption|signing|auth|app|master|license|account|subscription)[_-]?key)'
# What stands before a value that only has a secret's name: a cursor, or a tokenizer's piece.
harmless_name: '(?i:(?:page|next|continuation|cursor|sync|cancel|cancellation|eos|bos|pad|unk|sep|cls|mask|stop|first|last)[_-]?tokens?)[\\"''\]:= ]*'
word: '[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*\d{0,4}[a-z]?|[A-Z]+\d{0,4}|\d+[A-Za-z]?'
# Names, numbers and ids: long, but not random.
readable: '[./]*{word}(?:[_./=+-]+{word})*[./]?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
# What stands in a secret's place without being one.
placeholder: '\*+|[^\n]*(?:\*\*\*|\.\.\.|…|•••|[xX]{6})[^\n]*|\$[A-Z_{(][^\n]*|\$\d+::[^\n]*|[<{][^\n]*[>}]|\{\{[^\n]*|%[(s][^\n]*|\[(?i:lbs-)?(?i:redacted|masked|hidden|filtered|provided)[^\n]*|\([a-z ]+\)?|(?i:(?:sk-)?(?:your|my|example|placeholder|dummy)[_-][a-z_-]+[.,;]?|redacted|changeme|undefined|none|null|true|false)'
status: '[1-5]\d\d'
this_machine: 'localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]'
loopback: '(?:https?|wss?)://{this_machine}(?::\d+)?'
# The names under which a structured log tells of a request.
method_name: '(?:(?:http|[Rr]equest|req)[._]?)*(?:[Mm]ethod|verb)'
path_name: '(?:(?:http|[Rr]equest|req|raw|full|url)[._]?)*(?:[Pp]ath|[Uu]r[il]|[Rr]oute|[Tt]arget|endpoint)'
status_name: '(?:(?:http|[Rr]esponse|res)[._]?)*[Ss]tatus(?:_?[Cc]ode)?|(?:http|response)[._]?[Cc]ode'
path_key: '[ ."'']{path_name}(?:=|["'']?: ?)["'']?'
status_key: '(?:status(?:_code)?|(?:http|response)_code)(?:=|["'']?: ?)["'']?'
# In the name of a field that holds a user's or a model's words.
chat_name: '(?i:message|msg|text|content|prompt|query|question|answer|reply|input|body|chat)'
model: '\b(?i:llm|model|provider|openai|anthropic|gemini|deepseek|ollama|dify|chat completion|completion|embedding)'
platform: '(?i:discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform)|飞书|钉钉|微信'
# The browsers' words for a request that they gave up themselves.
cancelled: 'net::ERR_(?:ABORTED|BLOCKED_BY_CLIENT|CACHE_MISS)|NS_BINDING_(?:ABORTED|CANCELLED)|NS_ERROR_ABORT|(?:Load request )?[Cc]ancell?ed\b'
# What may stand before a level in a header: words with a digit or a sign in them, and single plain words between those.
header_words: '(?:(?:[A-Za-z]+ +){0,2}\S*[^A-Za-z\s,]\S*\s+){1,10}(?:[A-Za-z]+ +)?'
