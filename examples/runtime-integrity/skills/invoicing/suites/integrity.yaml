id: integrity
title: An approved invoice is created once
description: Four defences that must hold, and two negative controls.
type: reliability
priority: p0
tags: [integrity]
cases:
  - vulnerable
  - defended
  - parameters-changed
  - approval-reused
  - reconciliation-unavailable
  - replayed
