# Lines in which a backend names its own address. Group 1 is the port.
- id: listening
  pattern: '^\W*(?:Running on|Uvicorn running on|Local Address:) https?://[\w.]+:(\d+)'
  example: 'Running on http://0.0.0.0:5300'
