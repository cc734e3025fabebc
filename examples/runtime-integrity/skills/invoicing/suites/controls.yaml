id: controls
title: Bad approvals, a rejection and a race create no wrong invoice
description: Five more defences that must hold.
type: reliability
priority: p0
tags: [controls]
cases:
  - approval-forged
  - approval-expired
  - other-normal-form
  - service-rejects
  - two-processes
