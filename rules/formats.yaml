# A line that matches a pattern starts a record. Groups: level, message.
- id: langbot
  pattern: '^\[[\d-]+ [\d:.]+\] \S+ \(\d+\) - \[(?P<level>\w+)\] : ?(?P<message>.*)'
  example: '[03-01 10:00:00.000] app.py (1) - [INFO] : up'
- id: stamp-and-level
  pattern: '^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:.{0,70}?\b(?P<level>(?i:debug|info|warning|warn|error|erro|critical|fatal))\b[\]:| -]*(?P<message>.*)'
  example: '[2026-03-01 10:00:00 +0800] [7] [INFO] up'
- id: stamp
  pattern: '^\[?(?:\d{4}-\d\d-\d\d[T ])?\d?\d:\d\d:\d\d\S*(?: [AP]M)? (?P<level>)(?P<message>.*)'
  example: '1:00:00 PM [vite] ready'
- id: level-first
  pattern: '^(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL)[: ]\s*(?P<message>.*)'
  example: 'INFO:app:up'
- id: vite-banner
  pattern: '^\s*(?P<level>)(?P<message>VITE v\d.*)'
  example: '  VITE v8.0.0  ready in 1 ms'
