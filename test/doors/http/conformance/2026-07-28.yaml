# Expected failures, each with its reason. A scenario that is listed here and passes fails the run too.
server:
  - completion-complete # Completion is not offered: it would be a way to upstream that no rule covers.
  - json-schema-2020-12 # Wants $defs and $schema relayed. The gateway advertises a closed, portable schema on purpose.
  - http-custom-header-server-validation # No x-mcp-header is advertised, so arguments stay out of proxies' logs.
  # No call needs a capability: a client that cannot be asked gets approval_required, never error -32021.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # These want questions of the tool's own. The gateway asks one, for approval, and relays none from upstream.
  - input-required-result-basic-elicitation
  - input-required-result-ignore-extra-params
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-non-tool-request
  # No upstream may use the client's model or roots.
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-capability-check
