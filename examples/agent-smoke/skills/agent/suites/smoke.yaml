id: smoke
title: The agent can be switched on
description: The least that must work before the flag goes on for users.
type: smoke
priority: p0
tags: [smoke]
cases: [chat]
