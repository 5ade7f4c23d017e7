# The checks of the conformance suite that do not apply to a stateless server
# with tools only, as SCENARIO/CHECK. Every other check must pass, and the test
# also fails if one of these passes or is gone.
#
# Checks stand under the runs that they are excused from: "every" run, those of
# one revision, or that of one revision and one of the test's two servers.

- reason: The server offers no prompts and declares none. A host that has some uses Server.AddTo.
  checks:
    every:
      - prompts-get-embedded-resource/prompts-get-embedded-resource
      - prompts-get-simple/prompts-get-simple
      - prompts-get-with-args/prompts-get-with-args
      - prompts-get-with-image/prompts-get-with-image
      - prompts-list/prompts-list
    "2026-07-28":
      - caching/sep-2549-prompts-list-caching-hints
      - input-required-result-non-tool-request/sep-2322-non-tool-incomplete
      - server-stateless/sep-2575-server-sends-prompts-list-changed-on-subscription

- reason: The server offers no resources and declares none. A host that has some uses Server.AddTo.
  checks:
    every:
      - resources-list/resources-list
      - resources-read-binary/resources-read-binary
      - resources-read-text/resources-read-text
      - resources-templates-read/resources-templates-read
    "2025-11-25":
      - resources-subscribe/resources-subscribe
      - resources-unsubscribe/resources-unsubscribe
    "2026-07-28":
      - caching/sep-2549-resources-list-caching-hints
      - caching/sep-2549-resources-read-caching-hints
      - caching/sep-2549-resources-templates-list-caching-hints
      - sep-2164-resource-not-found/sep-2164-data-uri
      - sep-2164-resource-not-found/sep-2164-error-code

- reason: Completion is for prompts and resource templates, and the server has neither.
  checks:
    every:
      - completion-complete/completion-complete

- reason: Tasks are an optional extension that keeps state between requests. The server does not declare it.
  checks:
    "2026-07-28":
      - tasks-capability-negotiation/sep-2663-server-rejects-undeclared-client
      - tasks-capability-negotiation/sep-2663-tasks-methods-non-declaring
      - tasks-capability-negotiation/tasks-extension-advertised
      - tasks-capability-negotiation/tasks-per-request-meta-opt-in
      - tasks-dispatch-and-envelope/sep-2663-durable-create-strong-consistency
      - tasks-dispatch-and-envelope/sep-2663-tasks-get-invalid-task-id-32602
      - tasks-dispatch-and-envelope/tasks-immediate-result-shortcut
      - tasks-dispatch-and-envelope/tasks-result-type-complete-on-non-task-responses
      - tasks-dispatch-and-envelope/tasks-server-directed-creation-no-hint
      - tasks-lifecycle/sep-2663-cancel-ack-empty-result
      - tasks-lifecycle/sep-2663-result-type-task-on-create
      - tasks-lifecycle/sep-2663-tasks-get-status-completed
      - tasks-lifecycle/sep-2663-tasks-get-status-failed
      - tasks-lifecycle/sep-2663-tasks-get-status-working
      - tasks-lifecycle/sep-2663-tool-error-uses-completed-status
      - tasks-lifecycle/tasks-cancel-terminal-idempotent-ack
      - tasks-mrtr-composition/sep-2663-mrtr-synchronous-before-task-creation
      - tasks-mrtr-input/sep-2663-tasks-get-status-input-required
      - tasks-mrtr-input/tasks-mrtr-partial-fulfillment
      - tasks-mrtr-input/tasks-mrtr-tasks-update-resumes
      - tasks-request-headers/sep-2663-routing-headers-accepted-on-tasks-get
      - tasks-request-headers/sep-2663-server-rejects-mismatched-mcp-name-on-tasks-get
      - tasks-request-headers/tasks-headers-tolerate-mcp-method-on-tools-call
      - tasks-request-state-removal/tasks-request-state-removal-setup
      - tasks-required-task-error/sep-2663-server-returns-missing-capability-when-required
      - tasks-status-notifications/tasks-status-notifications
      - tasks-wire-fields/tasks-no-early-ttl-expiry
      - tasks-wire-fields/tasks-no-related-task-meta-on-inlined-result
      - tasks-wire-fields/tasks-wire-field-renames

- reason: The server does not declare logging. Its log goes to the host, since it holds the causes of errors.
  checks:
    "2025-11-25":
      - logging-set-level/logging-set-level
      - tools-call-with-logging/tools-call-with-logging

- reason: The suite stops when it gets no session id. TestOverlappingCalls in ../clients covers this revision.
  checks:
    "2025-11-25":
      - server-sse-multiple-streams/server-sse-multiple-streams-session

- reason: The server issues no session id, which is optional, so there is no session to end or resume.
  checks:
    "2025-11-25":
      - server-initialize/server-session-id-visible-ascii
      - server-session-lifecycle/server-session-lifecycle-skipped
      - server-sse-polling/server-sse-polling-session

- reason: The server answers with JSON until a tool reports progress, so these requests open no stream.
  checks:
    "2025-11-25":
      - server-sse-polling/server-sse-content-type
    "2026-07-28":
      - server-sse-multiple-streams/server-sse-streams-functional

- reason: A request to the client in the middle of a call needs a session.
  checks:
    "2025-11-25":
      - elicitation-sep1034-defaults/elicitation-sep1034-general
      - elicitation-sep1330-enums/elicitation-sep1330-general
      - tools-call-elicitation/tools-call-elicitation
      - tools-call-sampling/tools-call-sampling

- reason: >-
    These need a tool that asks for a form, a sample or roots, or keeps a requestState. A tool cannot;
    the server asks only for a link to be opened, to connect an account.
  checks:
    "2026-07-28":
      - input-required-result-basic-elicitation/sep-2322-elicitation-incomplete
      - input-required-result-basic-list-roots/sep-2322-list-roots-incomplete
      - input-required-result-basic-sampling/sep-2322-sampling-incomplete
      - input-required-result-capability-check/sep-2322-respect-client-capabilities
      - input-required-result-missing-input-response/sep-2322-missing-response-rerequests
      - input-required-result-multi-round/sep-2322-multi-round-r1
      - input-required-result-multiple-input-requests/sep-2322-multiple-inputs-incomplete
      - input-required-result-request-state/sep-2322-request-state-incomplete
      - input-required-result-result-type/sep-2322-result-type-included
      - input-required-result-tampered-state/sep-2322-reject-tampered-state

- reason: These need a tool that requires sampling. No tool requires a client capability.
  checks:
    "2026-07-28":
      - server-stateless/sep-2575-missing-capability-http-400
      - server-stateless/sep-2575-server-rejects-undeclared-capability

- reason: Fixed tools never change. The check passes on the server whose tools do.
  checks:
    "2026-07-28 fixed":
      - server-stateless/sep-2575-server-sends-tools-list-changed-on-subscription
