id: smoke
title: "LangBot answers a chat"
description: "The least that must work before anything else is tested."
type: smoke
priority: p0
tags:
  - smoke
cases:
  - pipeline-debug-chat
  - pipeline-debug-chat-invalid-key
