# Group 1 is kept and the rest of the match is redacted. FILL stands for a random run of characters.
- id: api-key
  pattern: '(\b)(?:sk-|gh[pousr]_|xox[abp]-|AKIA)[\w-]{16,}'
  example: 'using sk-FILL'
- id: jwt
  pattern: '(\b)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+'
  example: 'got eyJFILL.FILL.FILL'
- id: telegram
  pattern: '()\d{8,10}:[\w-]{35,}'
  example: 'GET /bot123456789:FILLFILL/getMe'
- id: private-key
  pattern: '(-----BEGIN [A-Z ]*PRIVATE KEY-----)[^-]+'
  example: '-----BEGIN PRIVATE KEY----- FILL'
- id: authorization
  pattern: '(?i)(\bbearer |authorization\W+basic )[\w.~+/=-]{12,}'
  example: 'Authorization: Bearer FILL'
- id: url-password
  pattern: '(://[^\s/:@]*:)[^\s/@*$\[][^\s/@]*@'
  example: 'postgres://app:FILL@db/main'
- id: named
  pattern: '(?i)((?:api[_-]?key|secret(?:_\w*key)?|passw(?:or)?d|token)[\\"'']* ?[:=] ?[\\"'']*)[^\s\\"''*$<\[{(,&][^\s\\"''*(,&]{7,}'
  example: '{"password": "FILL"}'
