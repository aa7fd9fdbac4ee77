# Expected failures, each with its reason. A scenario that is listed here and passes fails the run too.
server:
  - completion-complete # Completion is not offered: it would be a way to upstream that no rule covers.
  - logging-set-level # Logging is not offered: upstream's messages go to the gateway's log, never to a client.
  - tools-call-with-logging # The same.
  - resources-subscribe # Subscriptions to resources are not offered.
  - resources-unsubscribe # The same.
  - tools-call-sampling # No upstream may use the client's model.
  - elicitation-sep1034-defaults # Wants a form of the tool's own. The gateway's one form is a request for approval.
  - elicitation-sep1330-enums # The same.
  - json-schema-2020-12 # Wants $defs and $schema relayed. The gateway advertises a closed, portable schema on purpose.
