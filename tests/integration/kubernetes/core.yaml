# What the core conformance tests of the Gateway API expect, for its v1.6.1 objects: 37 for HTTP and
# 4 for gRPC. These are model-labelled, from the suite's Go files (kubernetes-sigs/gateway-api,
# Apache-2.0), many of them in versions before v1.6.1. Where a test takes several answers, a step has
# the one that Waypost gives. published_test.py carries the steps out.

GatewayClassObservedGenerationBump:
  manifest: gatewayclass-observed-generation-bump
  steps:
    - {serve: same-namespace}
    - {status: gatewayclass/gatewayclass-observed-generation-bump, Accepted: 'True'}
    - {patch: gatewayclass/gatewayclass-observed-generation-bump, json: [{op: replace, path: /spec/description,
           value: new}]}
    - {status: gatewayclass/gatewayclass-observed-generation-bump, Accepted: 'True'}

GatewayInvalidParametersRef:
  manifest: gateway-invalid-parameters-ref
  steps:
    - {serve: gateway-invalid-parameters-ref}
    - {status: gateway, Accepted: False InvalidParameters}

GatewayInvalidRouteKind:
  manifest: gateway-invalid-route-kind
  steps:
    - {serve: gateway-only-invalid-route-kind}
    - {listeners: [http]}
    - {listener: http, attachedRoutes: 0, supportedKinds: [], ResolvedRefs: False InvalidRouteKinds}
    - {serve: gateway-supported-and-invalid-route-kind}
    - {listeners: [http]}
    - {listener: http, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False InvalidRouteKinds}

GatewayInvalidTLSConfiguration:
  manifest: gateway-invalid-tls-configuration
  steps:
    - {serve: gateway-certificate-nonexistent-secret}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False InvalidCertificateRef}
    - {serve: gateway-certificate-unsupported-group}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False InvalidCertificateRef}
    - {serve: gateway-certificate-unsupported-kind}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False InvalidCertificateRef}
    - {serve: gateway-certificate-malformed-secret}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False InvalidCertificateRef}

GatewayListenerUnsupportedProtocol:
  manifest: gateway-invalid-listeners-unsupported-protocol
  steps:
    - {serve: gateway-only-unsupported-protocols}
    - {status: gateway, Accepted: False ListenersNotValid}
    - {listeners: [invalid]}
    - {listener: invalid, attachedRoutes: 0, supportedKinds: [], Accepted: False UnsupportedProtocol}
    - {serve: gateway-supported-and-unsupported-protocols}
    - {status: gateway, Accepted: True ListenersNotValid}
    - {listeners: [http, invalid]}
    - {listener: http, attachedRoutes: 0, supportedKinds: [HTTPRoute], Accepted: True Accepted}
    - {listener: invalid, attachedRoutes: 0, supportedKinds: [], Accepted: False UnsupportedProtocol}

GatewayModifyListeners:
  manifest: gateway-modify-listeners
  steps:
    - {serve: gateway-add-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {patch: gateway/gateway-add-listener, json: [{op: add, path: /spec/listeners/-, value: {name: http, port: 80,
             protocol: HTTP, hostname: data.test.com, allowedRoutes: {namespaces: {from: All}}}}]}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listeners: [https, http]}
    - {listener: https, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {listener: http, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {serve: gateway-remove-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {patch: gateway/gateway-remove-listener, json: [{op: remove, path: /spec/listeners/0}]}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listeners: [http]}
    - {listener: http, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}

GatewayObservedGenerationBump:
  manifest: gateway-observed-generation-bump
  steps:
    - {serve: gateway-observed-generation-bump}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {patch: gateway/gateway-observed-generation-bump, json: [{op: add, path: /spec/listeners/-, value: {name: alternate,
             port: 80, protocol: HTTP, hostname: foo.com, allowedRoutes: {namespaces: {from: All}}}}]}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}

GatewaySecretInvalidReferenceGrant:
  manifest: gateway-secret-invalid-reference-grant
  steps:
    - {serve: gateway-secret-invalid-reference-grant}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False RefNotPermitted}

GatewaySecretMissingReferenceGrant:
  manifest: gateway-secret-missing-reference-grant
  steps:
    - {serve: gateway-secret-missing-reference-grant}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], ResolvedRefs: False RefNotPermitted}

GatewaySecretReferenceGrantAllInNamespace:
  manifest: gateway-secret-reference-grant-all-in-namespace
  steps:
    - {serve: gateway-secret-reference-grant-all-in-namespace}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], Programmed: True Programmed, ResolvedRefs: 'True'}

GatewaySecretReferenceGrantSpecific:
  manifest: gateway-secret-reference-grant-specific
  steps:
    - {serve: gateway-secret-reference-grant-specific}
    - {listeners: [https]}
    - {listener: https, attachedRoutes: 0, supportedKinds: [HTTPRoute], Programmed: True Programmed, ResolvedRefs: 'True'}

GatewayWithAttachedRoutes:
  manifest: gateway-with-attached-routes
  steps:
    - {serve: gateway-with-one-attached-route}
    - {listeners: [http]}
    - {listener: http, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {serve: gateway-with-two-attached-routes}
    - {listeners: [http]}
    - {listener: http, attachedRoutes: 2, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {status: httproute/http-route-not-accepted, Accepted: False NoMatchingListenerHostname}
    - {serve: unresolved-gateway-with-one-attached-unresolved-route}
    - {listeners: [tls]}
    - {listener: tls, attachedRoutes: 1, supportedKinds: [HTTPRoute], Programmed: 'False', ResolvedRefs: 'False'}
    - {status: httproute/http-route-4, ResolvedRefs: 'False'}

HTTPRouteCrossNamespace:
  manifest: httproute-cross-namespace
  steps:
    - {serve: backend-namespaces}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/gateway-conformance-web-backend/cross-namespace, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {get: /, to: gateway-conformance-web-backend/web-backend}

HTTPRouteExactPathMatching:
  manifest: httproute-exact-path-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/exact-matching, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /one, to: infra-backend-v1}
    - {get: /two, to: infra-backend-v2}
    - {get: /, code: 404}
    - {get: /one/example, code: 404}
    - {get: /two/, code: 404}
    - {get: /Two, code: 404}

HTTPRouteHeaderMatching:
  manifest: httproute-header-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/header-matching, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, headers: {Version: one}, to: infra-backend-v1}
    - {get: /, headers: {Version: two}, to: infra-backend-v2}
    - {get: /, headers: {Version: two, Color: orange}, to: infra-backend-v1}
    - {get: /, headers: {Version: two, Color: blue}, to: infra-backend-v2}
    - {get: /, headers: {Color: orange}, code: 404}
    - {get: /, headers: {Some-Other-Header: one}, code: 404}
    - {get: /, headers: {Color: blue}, to: infra-backend-v1}
    - {get: /, headers: {Color: green}, to: infra-backend-v1}
    - {get: /, headers: {Color: red}, to: infra-backend-v2}
    - {get: /, headers: {Color: yellow}, to: infra-backend-v2}
    - {get: /, headers: {Color: purple}, code: 404}

HTTPRouteHostnameIntersection:
  manifest: httproute-hostname-intersection
  steps:
    - {serve: httproute-hostname-intersection}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: listener-1, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-2, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-3, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/specific-host-matches-listener-specific-host, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/specific-host-matches-listener-wildcard-host, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/wildcard-host-matches-listener-specific-host, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/wildcard-host-matches-listener-wildcard-host, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {get: /s1, host: very.specific.com, to: infra-backend-v1}
    - {get: /s1, host: 'very.specific.com:1234', to: infra-backend-v1}
    - {get: /s1, host: non.matching.com, code: 404}
    - {get: /s1, host: foo.nonmatchingwildcard.io, code: 404}
    - {get: /s1, host: foo.wildcard.io, code: 404}
    - {get: /non-matching-prefix, host: very.specific.com, code: 404}
    - {get: /s2, host: foo.wildcard.io, to: infra-backend-v2}
    - {get: /s2, host: bar.wildcard.io, to: infra-backend-v2}
    - {get: /s2, host: foo.bar.wildcard.io, to: infra-backend-v2}
    - {get: /s2, host: non.matching.com, code: 404}
    - {get: /s2, host: wildcard.io, code: 404}
    - {get: /s2, host: very.specific.com, code: 404}
    - {get: /non-matching-prefix, host: foo.wildcard.io, code: 404}
    - {get: /s3, host: very.specific.com, to: infra-backend-v3}
    - {get: /s3, host: non.matching.com, code: 404}
    - {get: /s3, host: foo.specific.com, code: 404}
    - {get: /s3, host: foo.wildcard.io, code: 404}
    - {get: /non-matching-prefix, host: very.specific.com, code: 404}
    - {get: /s4, host: foo.anotherwildcard.io, to: infra-backend-v1}
    - {get: /s4, host: bar.anotherwildcard.io, to: infra-backend-v1}
    - {get: /s4, host: foo.bar.anotherwildcard.io, to: infra-backend-v1}
    - {get: /s4, host: anotherwildcard.io, code: 404}
    - {get: /s4, host: foo.wildcard.io, code: 404}
    - {get: /s4, host: very.specific.com, code: 404}
    - {get: /non-matching-prefix, host: foo.anotherwildcard.io, code: 404}
    - {status: httproute/no-intersecting-hosts, Accepted: False NoMatchingListenerHostname}
    - {get: /s5, host: specific.but.wrong.com, code: 404}
    - {get: /s5, host: wildcard.io, code: 404}
    - {listeners: [listener-1, listener-2, listener-3]}
    - {listener: listener-1, attachedRoutes: 2, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {listener: listener-2, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {listener: listener-3, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {serve: httproute-hostname-intersection-all}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: listener-1, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/httproute-hostname-intersection-all, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, host: first.com, to: infra-backend-v2}
    - {get: /, host: sub.first.com, to: infra-backend-v2}
    - {get: /, host: second.com, to: infra-backend-v2}
    - {get: /, host: sub.second.com, to: infra-backend-v2}
    - {get: /, host: third.com, code: 404}
    - {get: /, host: sub.third.com, code: 404}

HTTPRouteHTTPSListener:
  manifest: httproute-https-listener
  steps:
    - {serve: same-namespace-with-https-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: https, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-wildcard-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname-matching-wildcard, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/httproute-https-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/httproute-https-test-no-hostname, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, tls: example.org, host: example.org, to: infra-backend-v1}
    - {get: /, tls: unknown-example.org, host: unknown-example.org, code: 404}
    - {get: /, tls: second-example.org, host: second-example.org, to: infra-backend-v2}

HTTPRouteInvalidBackendRefUnknownKind:
  manifest: httproute-invalid-backendref-unknown-kind
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/invalid-backend-ref-unknown-kind, Accepted: True Accepted, ResolvedRefs: False InvalidKind}
    - {get: /v2, code: 500}

HTTPRouteInvalidCrossNamespaceBackendRef:
  manifest: httproute-invalid-cross-namespace-backend-ref
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/invalid-cross-namespace-backend-ref, Accepted: True Accepted, ResolvedRefs: False RefNotPermitted}
    - {get: /, code: 500}

HTTPRouteInvalidNonExistentBackendRef:
  manifest: httproute-invalid-nonexistent-backendref
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/invalid-nonexistent-backend-ref, Accepted: True Accepted, ResolvedRefs: False BackendNotFound}
    - {get: /, code: 500}

HTTPRouteInvalidReferenceGrant:
  manifest: httproute-invalid-reference-grant
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/reference-grant, Accepted: True Accepted, ResolvedRefs: False RefNotPermitted}
    - {get: /, code: 500}

HTTPRouteInvalidCrossNamespaceParentRef:
  manifest: httproute-invalid-cross-namespace-parent-ref
  steps:
    - {serve: same-namespace}
    - {status: httproute/gateway-conformance-web-backend/invalid-cross-namespace-parent-ref, Accepted: False
         NotAllowedByListeners, ResolvedRefs: True ResolvedRefs, parents: 1}
    - {listener: http, attachedRoutes: 0}

HTTPRouteInvalidParentRefNotMatchingSectionName:
  manifest: httproute-invalid-parentref-not-matching-section-name
  steps:
    - {serve: same-namespace}
    - {status: httproute/httproute-listener-not-matching-section-name, Accepted: False NoMatchingParent, parents: 1}
    - {listener: http, attachedRoutes: 0}

HTTPRouteListenerHostnameMatching:
  manifest: httproute-listener-hostname-matching
  steps:
    - {serve: httproute-listener-hostname-matching}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: listener-1, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-2, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-3, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-4, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backend-v1, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/backend-v2, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/backend-v3, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, host: bar.com, to: infra-backend-v1}
    - {get: /, host: foo.bar.com, to: infra-backend-v2}
    - {get: /, host: baz.bar.com, to: infra-backend-v3}
    - {get: /, host: boo.bar.com, to: infra-backend-v3}
    - {get: /, host: multiple.prefixes.bar.com, to: infra-backend-v3}
    - {get: /, host: multiple.prefixes.foo.com, to: infra-backend-v3}
    - {get: /, host: foo.com, code: 404}
    - {get: /, host: no.matching.host, code: 404}

HTTPRouteMatching:
  manifest: httproute-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/matching, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, to: infra-backend-v1}
    - {get: /example, to: infra-backend-v1}
    - {get: /, headers: {Version: one}, to: infra-backend-v1}
    - {get: /v2, to: infra-backend-v2}
    - {get: /v2/example, to: infra-backend-v2}
    - {get: /, headers: {Version: two}, to: infra-backend-v2}
    - {get: /v2/, to: infra-backend-v2}
    - {get: /v2example, to: infra-backend-v1}
    - {get: /foo/v2/example, to: infra-backend-v1}

HTTPRouteMatchingAcrossRoutes:
  manifest: httproute-matching-across-routes
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/matching-part1, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/matching-part2, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, host: example.com, to: infra-backend-v1}
    - {get: /example, host: example.com, to: infra-backend-v1}
    - {get: /example, host: example.net, to: infra-backend-v1}
    - {get: /example, host: example.com, headers: {Version: one}, to: infra-backend-v1}
    - {get: /v2, host: example.com, to: infra-backend-v2}
    - {get: /v2, host: example.net, to: infra-backend-v1}
    - {get: /v2/example, host: example.com, to: infra-backend-v2}
    - {get: /, host: example.com, headers: {Version: two}, to: infra-backend-v2}

HTTPRouteMultipleGateways:
  manifest: httproute-multiple-gateways
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/multiple-gateways-shared-route, Accepted: True Accepted}
    - {status: httproute/same-namespace-dedicated-route, Accepted: True Accepted}
    - {get: /shared, to: infra-backend-v1}
    - {get: /, to: infra-backend-v2}
    - {serve: all-namespaces}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/multiple-gateways-shared-route, Accepted: True Accepted}
    - {status: httproute/all-namespaces-dedicated-route, Accepted: True Accepted}
    - {get: /shared, to: infra-backend-v1}
    - {get: /, to: infra-backend-v3}

HTTPRouteNoBackendRefs:
  manifest: httproute-omitted-backendrefs
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/omitted-backendrefs, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /forward, to: infra-backend-v1}
    - {get: /omitted-no-forward, code: 500}
    - {get: /empty-no-forward, code: 500}

HTTPRouteObservedGenerationBump:
  manifest: httproute-observed-generation-bump
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {status: httproute/observed-generation-bump}
    - {patch: httproute/observed-generation-bump, json: [{op: replace, path: /spec/rules/0/backendRefs/0/name,
           value: infra-backend-v2}]}
    - {status: httproute/observed-generation-bump, Accepted: 'True', ResolvedRefs: True ResolvedRefs}

HTTPRoutePartiallyInvalidViaInvalidReferenceGrant:
  manifest: httproute-partially-invalid-via-invalid-reference-grant
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/invalid-reference-grant, Accepted: True Accepted, ResolvedRefs: False RefNotPermitted}
    - {get: /v2, code: 500}
    - {get: /, to: gateway-conformance-app-backend/app-backend-v1}

HTTPRoutePathMatchOrder:
  manifest: httproute-path-match-order
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/path-matching-order, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /match/exact/one, to: infra-backend-v3}
    - {get: /match/exact, to: infra-backend-v2}
    - {get: /match, to: infra-backend-v1}
    - {get: /match/prefix/one/any, to: infra-backend-v2}
    - {get: /match/prefix/any, to: infra-backend-v1}
    - {get: /match/any, to: infra-backend-v3}

HTTPRouteRedirectHostAndStatus:
  manifest: httproute-redirect-host-and-status
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/redirect-host-and-status, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /hostname-redirect, code: 302, location: 'http://example.org/hostname-redirect'}
    - {get: /host-and-status, code: 301, location: 'http://example.org/host-and-status'}

HTTPRouteReferenceGrant:
  manifest: httproute-reference-grant
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/reference-grant, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, to: gateway-conformance-web-backend/web-backend}
    - {delete: referencegrant/gateway-conformance-web-backend/reference-grant}
    - {get: /, code: 500}

HTTPRouteRequestHeaderModifier:
  manifest: httproute-request-header-modifier
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-header-modifier, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /set, headers: {Some-Other-Header: val}, to: infra-backend-v1, sees: {headers: {Some-Other-Header: val,
           X-Header-Set: set-overwrites-values}}}
    - {get: /set, headers: {Some-Other-Header: val, X-Header-Set: some-other-value}, to: infra-backend-v1, sees: {
         headers: {Some-Other-Header: val, X-Header-Set: set-overwrites-values}}}
    - {get: /add, headers: {Some-Other-Header: val}, to: infra-backend-v1, sees: {headers: {Some-Other-Header: val,
           X-Header-Add: add-appends-values}}}
    - {get: /add, headers: {Some-Other-Header: val, X-Header-Add: some-other-value}, to: infra-backend-v1, sees: {
         headers: {Some-Other-Header: val, X-Header-Add: 'some-other-value,add-appends-values'}}}
    - {get: /remove, headers: {X-Header-Remove: val}, to: infra-backend-v1, sees: {absent: [X-Header-Remove]}}
    - {get: /multiple, headers: {X-Header-Set-2: set-val-2, X-Header-Add-2: add-val-2, X-Header-Remove-2: remove-val-2,
         Another-Header: another-header-val}, to: infra-backend-v1, sees: {headers: {X-Header-Set-1: header-set-1,
           X-Header-Set-2: header-set-2, X-Header-Add-1: header-add-1, X-Header-Add-2: 'add-val-2,header-add-2',
           Another-Header: another-header-val, X-Header-Add-3: header-add-3}, absent: [X-Header-Remove-1, X-Header-Remove-2]}}
    - {get: /case-insensitivity, headers: {x-header-set: original-val-set, x-header-add: original-val-add, x-header-remove: original-val-remove,
         Another-Header: another-header-val}, to: infra-backend-v1, sees: {headers: {X-Header-Set: header-set,
           X-Header-Add: 'original-val-add,header-add', Another-Header: another-header-val}, absent: [X-Header-Remove]}}

HTTPRouteServiceTypes:
  manifest: httproute-service-types
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/service-types, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {patch: endpointslice/manual-endpointslices-ip4, json: [{op: add, path: /endpoints, value: [{addresses: [
                 POD_IP], conditions: {ready: true, serving: true, terminating: false}}]}]}
    - {patch: endpointslice/headless-manual-endpointslices-ip4, json: [{op: add, path: /endpoints, value: [
             {addresses: [POD_IP], conditions: {ready: true, serving: true, terminating: false}}]}]}
    - {get: /manual-endpointslices, to: infra-backend-v1}
    - {get: /headless-manual-endpointslices, to: infra-backend-v1}
    - {get: /headless, to: infra-backend-v1}

HTTPRouteSimpleSameNamespace:
  manifest: httproute-simple-same-namespace
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/gateway-conformance-infra-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, to: infra-backend-v1}

HTTPRouteWeight:
  manifest: httproute-weight
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/weighted-backends, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, code: 200}
    - {get: /, shares: {infra-backend-v1: 0.7, infra-backend-v2: 0.3, infra-backend-v3: 0.0}}

GRPCExactMethodMatching:
  manifest: grpcroute-exact-method-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: grpcroute/exact-matching, Accepted: True Accepted}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoTwo, to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoThree, grpc_status: 12}

GRPCRouteHeaderMatching:
  manifest: grpcroute-header-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: grpcroute/grpc-header-matching, Accepted: True Accepted}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {version: one}, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {version: two}, to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {version: two, color: orange},
       to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {version: two, color: blue},
       to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: orange}, grpc_status: 12}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {some-other-header: one},
       grpc_status: 12}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: blue}, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: green}, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: red}, to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: yellow}, to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, headers: {color: purple}, grpc_status: 12}

GRPCRouteListenerHostnameMatching:
  manifest: grpcroute-listener-hostname-matching
  steps:
    - {serve: grpcroute-listener-hostname-matching}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: listener-1, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-2, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-3, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-4, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: grpcroute/backend-v1, Accepted: True Accepted}
    - {status: grpcroute/backend-v2, Accepted: True Accepted}
    - {status: grpcroute/backend-v3, Accepted: True Accepted}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: bar.com, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: foo.bar.com, to: grpc-infra-backend-v2}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: baz.bar.com, to: grpc-infra-backend-v3}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: boo.bar.com, to: grpc-infra-backend-v3}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: multiple.prefixes.bar.com, to: grpc-infra-backend-v3}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: multiple.prefixes.foo.com, to: grpc-infra-backend-v3}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: foo.com, grpc_status: 12}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, host: no.matching.host, grpc_status: 12}

GRPCRouteWeight:
  manifest: grpcroute-weight
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: grpcroute/weighted-backends, Accepted: True Accepted}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, shares: {grpc-infra-backend-v1: 0.7,
         grpc-infra-backend-v2: 0.3, grpc-infra-backend-v3: 0.0}}
