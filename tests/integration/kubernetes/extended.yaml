# The same as core.yaml, for the extended features that Waypost has.

HTTPRouteMethodMatching:
  manifest: httproute-method-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/method-matching, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, method: POST, to: infra-backend-v1}
    - {get: /, method: GET, to: infra-backend-v2}
    - {get: /, method: HEAD, code: 404}
    - {get: /path1, method: GET, to: infra-backend-v1}
    - {get: /, method: PUT, headers: {version: one}, to: infra-backend-v2}
    - {get: /path2, method: POST, headers: {version: two}, to: infra-backend-v3}
    - {get: /path3, method: PATCH, to: infra-backend-v1}
    - {get: /path4, method: DELETE, headers: {version: three}, to: infra-backend-v1}
    - {get: /, method: PUT, code: 404}
    - {get: /path4, method: DELETE, code: 404}
    - {get: /path5, method: PATCH, to: infra-backend-v1}
    - {get: /, method: PATCH, headers: {version: four}, to: infra-backend-v2}

HTTPRouteQueryParamMatching:
  manifest: httproute-query-param-matching
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/query-param-matching, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: '/?animal=whale', to: infra-backend-v1}
    - {get: '/?animal=dolphin', to: infra-backend-v2}
    - {get: '/?animal=dolphin&color=blue', to: infra-backend-v3}
    - {get: '/?ANIMAL=Whale', to: infra-backend-v3}
    - {get: '/?animal=whale&otherparam=irrelevant', to: infra-backend-v1}
    - {get: '/?animal=dolphin&color=yellow', to: infra-backend-v2}
    - {get: '/?color=blue', code: 404}
    - {get: '/?animal=dog', code: 404}
    - {get: '/?animal=whaledolphin', code: 404}
    - {get: /, code: 404}
    - {get: '/path1?animal=whale', to: infra-backend-v1}
    - {get: '/?animal=whale', headers: {version: one}, to: infra-backend-v2}
    - {get: '/path2?animal=whale', headers: {version: two}, to: infra-backend-v3}
    - {get: '/path3?animal=shark', to: infra-backend-v1}
    - {get: '/path4?animal=kraken', headers: {version: three}, to: infra-backend-v1}
    - {get: '/?animal=shark', code: 404}
    - {get: '/path4?animal=kraken', code: 404}
    - {get: '/path5?animal=hydra', to: infra-backend-v1}
    - {get: '/?animal=hydra', headers: {version: four}, to: infra-backend-v3}

HTTPRouteRewriteHost:
  manifest: httproute-rewrite-host
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/rewrite-host, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /one, host: rewrite.example, to: infra-backend-v1, sees: {path: /one, host: one.example.org}}
    - {get: /two, host: rewrite.example, to: infra-backend-v2, sees: {path: /two, host: example.org}}
    - {get: /rewrite-host-and-modify-headers, host: rewrite.example, headers: {X-Header-Remove: remove-val,
         X-Header-Add-Append: append-val-1}, to: infra-backend-v2, sees: {path: /rewrite-host-and-modify-headers,
         host: test.example.org, headers: {X-Header-Add: header-val-1, X-Header-Add-Append: 'append-val-1,header-val-2',
           X-Header-Set: set-overwrites-values}, absent: [X-Header-Remove]}}

HTTPRouteRewritePath:
  manifest: httproute-rewrite-path
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/rewrite-path, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /prefix/one/two, to: infra-backend-v1, sees: {path: /one/two}}
    - {get: /strip-prefix/three, to: infra-backend-v1, sees: {path: /three}}
    - {get: /strip-prefix, to: infra-backend-v1, sees: {path: /}}
    - {get: /full/one/two, to: infra-backend-v1, sees: {path: /one}}
    - {get: /full/rewrite-path-and-modify-headers/test, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1,
         X-Header-Set: set-val}, to: infra-backend-v1, sees: {path: /test, headers: {X-Header-Add: header-val-1,
           X-Header-Add-Append: 'append-val-1,header-val-2', X-Header-Set: set-overwrites-values}, absent: [
           X-Header-Remove]}}
    - {get: /prefix/rewrite-path-and-modify-headers/one, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1,
         X-Header-Set: set-val}, to: infra-backend-v1, sees: {path: /prefix/one, headers: {X-Header-Add: header-val-1,
           X-Header-Add-Append: 'append-val-1,header-val-2', X-Header-Set: set-overwrites-values}, absent: [
           X-Header-Remove]}}

HTTPRouteRedirectPath:
  manifest: httproute-redirect-path
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/redirect-path, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /original-prefix/lemon, code: 302, location: 'http://HOST/replacement-prefix/lemon'}
    - {get: /full/path/original, code: 302, location: 'http://HOST/full-path-replacement'}
    - {get: /path-and-host, code: 302, location: 'http://example.org/replacement-prefix'}
    - {get: /path-and-status, code: 301, location: 'http://HOST/replacement-prefix'}
    - {get: /full-path-and-host, code: 302, location: 'http://example.org/replacement-full'}
    - {get: /full-path-and-status, code: 301, location: 'http://HOST/replacement-full'}

HTTPRouteRedirectPort:
  manifest: httproute-redirect-port
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/redirect-port, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /port, code: 302, location: 'http://HOST:8083/port'}
    - {get: /port-and-host, code: 302, location: 'http://example.org:8083/port-and-host'}
    - {get: /port-and-status, code: 301, location: 'http://HOST:8083/port-and-status'}
    - {get: /port-and-host-and-status, code: 302, location: 'http://example.org:8083/port-and-host-and-status'}

HTTPRouteRedirectScheme:
  manifest: httproute-redirect-scheme
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/redirect-scheme, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /scheme, code: 302, location: 'https://HOST/scheme'}
    - {get: /scheme-and-host, code: 302, location: 'https://example.org/scheme-and-host'}
    - {get: /scheme-and-status, code: 301, location: 'https://HOST/scheme-and-status'}
    - {get: /scheme-and-host-and-status, code: 302, location: 'https://example.org/scheme-and-host-and-status'}

HTTPRouteRedirectPortAndScheme:
  manifest: httproute-redirect-port-and-scheme
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/http-route-for-listener-on-port-80, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /scheme-nil-and-port-nil, code: 302, location: 'http://example.org/scheme-nil-and-port-nil'}
    - {get: /scheme-nil-and-port-80, code: 302, location: 'http://example.org/scheme-nil-and-port-80'}
    - {get: /scheme-nil-and-port-8080, code: 302, location: 'http://example.org:8080/scheme-nil-and-port-8080'}
    - {get: /scheme-https-and-port-nil, code: 302, location: 'https://example.org/scheme-https-and-port-nil'}
    - {get: /scheme-https-and-port-443, code: 302, location: 'https://example.org/scheme-https-and-port-443'}
    - {get: /scheme-https-and-port-8443, code: 302, location: 'https://example.org:8443/scheme-https-and-port-8443'}
    - {serve: same-namespace-with-http-listener-on-8080}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/http-route-for-listener-on-port-8080, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /scheme-nil-and-port-nil, port: 8080, code: 302, location: 'http://example.org:8080/scheme-nil-and-port-nil'}
    - {get: /scheme-nil-and-port-80, port: 8080, code: 302, location: 'http://example.org/scheme-nil-and-port-80'}
    - {get: /scheme-https-and-port-nil, port: 8080, code: 302, location: 'https://example.org/scheme-https-and-port-nil'}
    - {serve: same-namespace-with-https-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: https, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-wildcard-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname-matching-wildcard, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/http-route-for-listener-on-port-443, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /scheme-nil-and-port-nil, tls: example.org, host: example.org, code: 302, location: 'https://example.org/scheme-nil-and-port-nil'}
    - {get: /scheme-nil-and-port-443, tls: example.org, host: example.org, code: 302, location: 'https://example.org/scheme-nil-and-port-443'}
    - {get: /scheme-nil-and-port-8443, tls: example.org, host: example.org, code: 302, location: 'https://example.org:8443/scheme-nil-and-port-8443'}
    - {get: /scheme-http-and-port-nil, tls: example.org, host: example.org, code: 302, location: 'http://example.org/scheme-http-and-port-nil'}
    - {get: /scheme-http-and-port-80, tls: example.org, host: example.org, code: 302, location: 'http://example.org/scheme-http-and-port-80'}
    - {get: /scheme-http-and-port-8080, tls: example.org, host: example.org, code: 302, location: 'http://example.org:8080/scheme-http-and-port-8080'}

HTTPRoute303Redirect:
  manifest: httproute-303-redirect
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/303-redirect, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /see-other, method: POST, code: 303, location: 'http://HOST/see-other'}

HTTPRoute307Redirect:
  manifest: httproute-307-redirect
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/307-redirect, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /temporary, code: 307, location: 'http://HOST/temporary'}

HTTPRoute308Redirect:
  manifest: httproute-308-redirect
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/308-redirect, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /permanent, code: 308, location: 'http://HOST/permanent'}

HTTPRouteResponseHeaderModifier:
  manifest: httproute-response-header-modifier
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/response-header-modifier, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /set, to: infra-backend-v1, backend_sets: {Some-Other-Header: val}, answer: {headers: {Some-Other-Header: val,
           X-Header-Set: set-overwrites-values}}}
    - {get: /set, to: infra-backend-v1, backend_sets: {Some-Other-Header: val, X-Header-Set: some-other-value},
       answer: {headers: {Some-Other-Header: val, X-Header-Set: set-overwrites-values}}}
    - {get: /add, to: infra-backend-v1, backend_sets: {Some-Other-Header: val}, answer: {headers: {Some-Other-Header: val,
           X-Header-Add: add-appends-values}}}
    - {get: /add, to: infra-backend-v1, backend_sets: {Some-Other-Header: val, X-Header-Add: some-other-value},
       answer: {headers: {Some-Other-Header: val, X-Header-Add: 'some-other-value,add-appends-values'}}}
    - {get: /remove, to: infra-backend-v1, backend_sets: {X-Header-Remove: val}, answer: {absent: [X-Header-Remove]}}
    - {get: /multiple, to: infra-backend-v1, backend_sets: {X-Header-Set-2: set-val-2, X-Header-Add-2: add-val-2,
         X-Header-Remove-2: remove-val-2, Another-Header: another-header-val, X-Header-Remove-1: val}, answer: {
         headers: {X-Header-Set-1: header-set-1, X-Header-Set-2: header-set-2, X-Header-Add-1: header-add-1,
           X-Header-Add-2: 'add-val-2,header-add-2', Another-Header: another-header-val, X-Header-Add-3: header-add-3},
         absent: [X-Header-Remove-1, X-Header-Remove-2]}}
    - {get: /case-insensitivity, to: infra-backend-v1, backend_sets: {x-header-set: original-val-set, x-header-add: original-val-add,
         x-header-remove: original-val-remove, Another-Header: another-header-val}, answer: {headers: {X-Header-Set: header-set,
           X-Header-Add: 'original-val-add,header-add', Another-Header: another-header-val, X-Lowercase-Add: lowercase-add,
           X-Mixedcase-Add-1: mixedcase-add-1, X-Mixedcase-Add-2: mixedcase-add-2, X-Uppercase-Add: uppercase-add},
         absent: [X-Header-Remove]}}
    - {get: /response-and-request-header-modifiers, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1,
         X-Header-Echo: echo}, to: infra-backend-v1, sees: {headers: {X-Header-Add: header-val-1, X-Header-Add-Append: 'append-val-1,header-val-2',
           X-Header-Set: set-overwrites-values, X-Header-Echo: echo}, absent: [X-Header-Remove]}, backend_sets: {
         X-Header-Set-2: set-val-2, X-Header-Add-2: add-val-2, X-Header-Remove-2: remove-val-2, Another-Header: another-header-val,
         X-Header-Remove-1: remove-val-1, X-Header-Echo: echo}, answer: {headers: {X-Header-Set-1: header-set-1,
           X-Header-Set-2: header-set-2, X-Header-Add-1: header-add-1, X-Header-Add-2: 'add-val-2,header-add-2',
           Another-Header: another-header-val, X-Header-Echo: echo}, absent: [X-Header-Remove-1, X-Header-Remove-2]}}

HTTPRouteBackendRequestHeaderModifier:
  manifest: httproute-request-header-modifier-backend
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

HTTPRouteRequestHeaderModifierBackendWeights:
  manifest: httproute-request-header-modifier-backend-weights
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-header-modifier-backend-weights, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {get: /, code: 200}
    - {labelled: /, by: backend}

HTTPRouteRequestMirror:
  manifest: httproute-request-mirror
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-mirror, Accepted: True Accepted}
    - {get: /mirror, to: infra-backend-v1, mirrored: [infra-backend-v2]}
    - {get: /mirror-and-modify-headers, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1},
       to: infra-backend-v1, sees: {headers: {X-Header-Add: header-val-1, X-Header-Add-Append: 'append-val-1,header-val-2',
           X-Header-Set: set-overwrites-values}, absent: [X-Header-Remove]}, mirrored: [infra-backend-v2]}

HTTPRouteRequestMultipleMirrors:
  manifest: httproute-request-multiple-mirrors
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-multiple-mirrors, Accepted: True Accepted}
    - {get: /multi-mirror, to: infra-backend-v1, mirrored: [infra-backend-v2, infra-backend-v3]}
    - {get: /multi-mirror-and-modify-request-headers, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1},
       to: infra-backend-v1, sees: {headers: {X-Header-Add: header-val-1, X-Header-Add-Append: 'append-val-1,header-val-2',
           X-Header-Set: set-overwrites-values}, absent: [X-Header-Remove]}, mirrored: [infra-backend-v2, infra-backend-v3]}

HTTPRouteRequestPercentageMirror:
  manifest: httproute-request-percentage-mirror
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-percentage-mirror, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /percent-mirror, to: infra-backend-v1}
    - {mirror: /percent-mirror, to: infra-backend-v2, share: 0.2}
    - {get: /percent-mirror-fraction, to: infra-backend-v1}
    - {mirror: /percent-mirror-fraction, to: infra-backend-v2, share: 0.5}
    - {get: /percent-mirror-and-modify-headers, headers: {X-Header-Remove: remove-val, X-Header-Add-Append: append-val-1},
       to: infra-backend-v1, sees: {headers: {X-Header-Add: header-val-1, X-Header-Add-Append: 'append-val-1,header-val-2',
           X-Header-Set: set-overwrites-values}, absent: [X-Header-Remove]}}
    - {mirror: /percent-mirror-and-modify-headers, to: infra-backend-v2, share: 0.35}

HTTPRouteTimeoutRequest:
  manifest: httproute-timeout-request
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/request-timeout, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /request-timeout, code: 200}
    - {get: '/request-timeout?delay=1s', code: 504}
    - {get: '/disable-request-timeout?delay=1s', code: 200}

HTTPRouteTimeoutBackendRequest:
  manifest: httproute-timeout-backend-request
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backend-request-timeout, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /backend-timeout, code: 200}
    - {get: '/backend-timeout?delay=1s', code: 504}
    - {get: '/disable-backend-timeout?delay=1s', code: 200}

HTTPRouteCORS:
  manifest: httproute-cors
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/cors-multiple-origins-methods-headers, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/cors-wildcard-methods, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/cors-wildcard-origin, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/cors-wildcard-methods-headers, ResolvedRefs: True ResolvedRefs}
    - {get: /cors-1, method: OPTIONS, headers: {Origin: 'https://www.foo.com', access-control-request-method: GET,
         access-control-request-headers: 'x-header-1, x-header-2'}, code: 204, answer: {headers: {access-control-allow-origin: 'https://www.foo.com',
           access-control-allow-methods: 'GET, OPTIONS', access-control-allow-headers: 'x-header-1, x-header-2',
           access-control-expose-headers: 'x-header-3, x-header-4', access-control-max-age: '3600', access-control-allow-credentials: 'true'}}}
    - {get: /cors-1, method: OPTIONS, headers: {Origin: 'https://www.bar.com', access-control-request-method: GET,
         access-control-request-headers: 'x-header-1, x-header-2'}, code: 204, answer: {headers: {access-control-allow-origin: 'https://www.bar.com',
           access-control-allow-methods: 'GET, OPTIONS', access-control-allow-headers: 'x-header-1, x-header-2',
           access-control-expose-headers: 'x-header-3, x-header-4', access-control-max-age: '3600', access-control-allow-credentials: 'true'}}}
    - {get: /cors-1, method: OPTIONS, headers: {Origin: 'https://xpto.www.bar.com', access-control-request-method: GET,
         access-control-request-headers: 'x-header-1, x-header-2'}, code: 204, answer: {headers: {access-control-allow-origin: 'https://xpto.www.bar.com',
           access-control-allow-methods: 'GET, OPTIONS', access-control-allow-headers: 'x-header-1, x-header-2',
           access-control-expose-headers: 'x-header-3, x-header-4', access-control-max-age: '3600', access-control-allow-credentials: 'true'}}}
    - {get: /cors-1, method: OPTIONS, headers: {Origin: 'https://foobar.com', access-control-request-method: GET},
       code: 204, answer: {absent: [access-control-allow-origin]}}
    - {get: /cors-1, headers: {Origin: 'https://www.foo.com', access-control-request-method: GET, access-control-request-headers: 'x-header-1,
           x-header-2'}, code: 200, answer: {headers: {access-control-allow-origin: 'https://www.foo.com'}}}
    - {get: /cors-1, headers: {Origin: 'https://www.bar.com', access-control-request-method: GET, access-control-request-headers: 'x-header-1,
           x-header-2'}, code: 200, answer: {headers: {access-control-allow-origin: 'https://www.bar.com'}}}
    - {get: /cors-1, headers: {Origin: 'https://foobar.com', access-control-request-method: GET}, code: 200,
       answer: {absent: [access-control-allow-origin]}}
    - {get: /cors-2, method: OPTIONS, headers: {Origin: 'https://www.foo.com', access-control-request-method: POST},
       code: 204, answer: {headers: {access-control-allow-origin: 'https://www.foo.com', access-control-allow-methods: POST},
         absent: [access-control-allow-credentials]}}
    - {get: /cors-2, method: OPTIONS, headers: {Origin: 'https://www.foo.com', access-control-request-method: POST},
       code: 204, answer: {absent: [access-control-allow-credentials]}}
    - {get: /cors-wildcard-origin, method: OPTIONS, headers: {Origin: 'https://foobar.com', access-control-request-method: PUT},
       code: 204, answer: {headers: {access-control-allow-origin: '*', access-control-allow-methods: PUT},
         absent: [access-control-allow-credentials]}}
    - {get: /cors-wildcard-origin, method: OPTIONS, headers: {Origin: 'https://foobar.com:12345', access-control-request-method: PUT},
       code: 204, answer: {headers: {access-control-allow-origin: '*', access-control-allow-methods: PUT},
         absent: [access-control-allow-credentials]}}
    - {get: /cors-wildcard-origin, method: PUT, headers: {Origin: 'https://foobar.com:12345'}, code: 200, answer: {
         headers: {access-control-allow-origin: '*'}}}
    - {get: /cors-wildcard-origin, method: PUT, headers: {Origin: 'https://foobar.com'}, code: 200, answer: {
         headers: {access-control-allow-origin: '*'}, absent: [access-control-allow-credentials]}}
    - {get: /cors-wildcard-methods-headers, method: OPTIONS, headers: {Origin: 'https://other.foo.com', access-control-request-method: PUT,
         access-control-request-headers: 'x-header-1, x-header-2'}, code: 204, answer: {headers: {access-control-allow-origin: 'https://other.foo.com',
           access-control-allow-methods: PUT, access-control-allow-headers: 'x-header-1, x-header-2', access-control-allow-credentials: 'true'}}}
    - {get: /cors-wildcard-methods-headers-unauth, method: OPTIONS, headers: {Origin: 'https://other.foo.com',
         access-control-request-method: PUT, access-control-request-headers: 'x-header-1, x-header-2'}, code: 204,
       answer: {headers: {access-control-allow-origin: '*', access-control-allow-methods: PUT, access-control-allow-headers: 'x-header-1,
             x-header-2'}, absent: [access-control-allow-credentials]}}
    - {get: /cors-wildcard-methods-headers, headers: {Origin: 'https://other.foo.com'}, code: 200, answer: {
         headers: {access-control-allow-origin: 'https://other.foo.com', access-control-allow-credentials: 'true'}}}
    - {get: /cors-wildcard-methods-headers-unauth, headers: {Origin: 'https://other.foo.com'}, code: 200, answer: {
         headers: {access-control-allow-origin: '*'}, absent: [access-control-allow-credentials]}}

HTTPRouteBackendProtocolH2C:
  manifest: httproute-backend-protocol-h2c
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backend-protocol-h2c, Accepted: True Accepted}
    - {h2c: /, to: infra-backend-v1}

HTTPRouteBackendProtocolWebSocket:
  manifest: httproute-backend-protocol-websocket
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backend-protocol-ws, Accepted: True Accepted}
    - {websocket: /ws}

HTTPRouteNamedRule:
  manifest: httproute-named-rule
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/http-named-rules, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /named, code: 200}
    - {get: /unnamed, code: 200}

GRPCRouteNamedRule:
  manifest: grpcroute-named-rule
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: grpcroute/grpc-named-rules, Accepted: True Accepted}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo, to: grpc-infra-backend-v1}
    - {grpc: /gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoTwo, to: grpc-infra-backend-v2}

HTTPRouteListenerPortMatching:
  manifest: httproute-listener-port-matching
  steps:
    - {serve: httproute-listener-port-matching}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: listener-1, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-2, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-3, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-4, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: listener-5, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backend-v1, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/backend-v2, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/backend-v3, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /, host: foo.com, to: infra-backend-v1}
    - {get: /, host: 'foo.com:8080', port: 8080, to: infra-backend-v2}
    - {get: /, host: 'bar.com:8080', port: 8080, to: infra-backend-v2}
    - {get: /, host: 'foo.com:8090', port: 8090, to: infra-backend-v3}
    - {get: /, host: 'bar.com:8090', port: 8090, code: 404}

HTTPRouteInvalidParentRefNotMatchingListenerPort:
  manifest: httproute-invalid-parentref-not-matching-listener-port
  steps:
    - {serve: same-namespace}
    - {status: httproute/httproute-listener-not-matching-route-port, Accepted: False NoMatchingParent, ResolvedRefs: True
         ResolvedRefs, parents: 1}
    - {listener: http, attachedRoutes: 0}

HTTPRouteInvalidParentRefSectionNameNotMatchingPort:
  manifest: httproute-invalid-parentref-section-name-not-matching-port
  steps:
    - {serve: gateway-with-one-not-matching-port-and-section-name-route}
    - {status: httproute/httproute-listener-section-name-not-matching-port, Accepted: False NoMatchingParent,
       parents: 1}
    - {listener: http, attachedRoutes: 0}

GatewayHTTPListenerIsolation:
  manifest: gateway-http-listener-isolation
  steps:
    - {serve: http-listener-isolation}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: empty-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: wildcard-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: wildcard-foo-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: abc-foo-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/attaches-to-empty-hostname, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/attaches-to-wildcard-example-com, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/attaches-to-wildcard-foo-example-com, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: httproute/attaches-to-abc-foo-example-com, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /empty-hostname, host: bar.com, to: infra-backend-v1}
    - {get: /wildcard-example-com, host: bar.com, code: 404}
    - {get: /wildcard-foo-example-com, host: bar.com, code: 404}
    - {get: /abc-foo-example-com, host: bar.com, code: 404}
    - {get: /empty-hostname, host: bar.example.com, code: 404}
    - {get: /wildcard-example-com, host: bar.example.com, to: infra-backend-v1}
    - {get: /wildcard-foo-example-com, host: bar.example.com, code: 404}
    - {get: /abc-foo-example-com, host: bar.example.com, code: 404}
    - {get: /empty-hostname, host: bar.foo.example.com, code: 404}
    - {get: /wildcard-example-com, host: bar.foo.example.com, code: 404}
    - {get: /wildcard-foo-example-com, host: bar.foo.example.com, to: infra-backend-v1}
    - {get: /abc-foo-example-com, host: bar.foo.example.com, code: 404}
    - {get: /empty-hostname, host: abc.foo.example.com, code: 404}
    - {get: /wildcard-example-com, host: abc.foo.example.com, code: 404}
    - {get: /wildcard-foo-example-com, host: abc.foo.example.com, code: 404}
    - {get: /abc-foo-example-com, host: abc.foo.example.com, to: infra-backend-v1}

GatewayHTTPListenerIsolationWithHostnameIntersection:
  manifest: gateway-http-listener-isolation-with-hostname-intersection
  steps:
    - {serve: http-listener-isolation-with-hostname-intersection}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: empty-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: wildcard-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: wildcard-foo-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: abc-foo-example-com, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/attaches-to-empty-hostname-with-hostname-intersection, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/attaches-to-wildcard-example-com-with-hostname-intersection, Accepted: True Accepted,
       ResolvedRefs: True ResolvedRefs}
    - {status: httproute/attaches-to-wildcard-foo-example-com-with-hostname-intersection, Accepted: True Accepted,
       ResolvedRefs: True ResolvedRefs}
    - {status: httproute/attaches-to-abc-foo-example-com-with-hostname-intersection, Accepted: True Accepted,
       ResolvedRefs: True ResolvedRefs}
    - {get: /empty-hostname, host: bar.com, to: infra-backend-v1}
    - {get: /wildcard-example-com, host: bar.com, code: 404}
    - {get: /wildcard-foo-example-com, host: bar.com, code: 404}
    - {get: /abc-foo-example-com, host: bar.com, code: 404}
    - {get: /empty-hostname, host: bar.example.com, code: 404}
    - {get: /wildcard-example-com, host: bar.example.com, to: infra-backend-v1}
    - {get: /wildcard-foo-example-com, host: bar.example.com, code: 404}
    - {get: /abc-foo-example-com, host: bar.example.com, code: 404}
    - {get: /empty-hostname, host: bar.foo.example.com, code: 404}
    - {get: /wildcard-example-com, host: bar.foo.example.com, code: 404}
    - {get: /wildcard-foo-example-com, host: bar.foo.example.com, to: infra-backend-v1}
    - {get: /abc-foo-example-com, host: bar.foo.example.com, code: 404}
    - {get: /empty-hostname, host: abc.foo.example.com, code: 404}
    - {get: /wildcard-example-com, host: abc.foo.example.com, code: 404}
    - {get: /wildcard-foo-example-com, host: abc.foo.example.com, code: 404}
    - {get: /abc-foo-example-com, host: abc.foo.example.com, to: infra-backend-v1}

HTTPRouteHTTPSListenerDetectMisdirectedRequests:
  manifest: httproute-https-listener-detect-misdirected-requests
  steps:
    - {serve: same-namespace-with-https-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: https, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-wildcard-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname-matching-wildcard, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/https-listener-detect-misdirected-requests-test-1, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/https-listener-detect-misdirected-requests-test-2, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/https-listener-detect-misdirected-requests-test-3, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {status: httproute/https-listener-detect-misdirected-requests-test-4, Accepted: True Accepted, ResolvedRefs: True
         ResolvedRefs}
    - {get: /detect-misdirected-requests, tls: example.org, host: example.org, to: infra-backend-v1}
    - {get: /detect-misdirected-requests, tls: example.org, host: second-example.org, code: 421}
    - {get: /detect-misdirected-requests, tls: example.org, host: unknown-example.org, code: 404}
    - {get: /detect-misdirected-requests, tls: second-example.org, host: second-example.org, to: infra-backend-v2}
    - {get: /detect-misdirected-requests, tls: second-example.org, host: example.org, code: 421}
    - {get: /detect-misdirected-requests, tls: second-example.org, host: unknown-example.org, code: 421}
    - {get: /detect-misdirected-requests, tls: third-example.wildcard.org, host: third-example.wildcard.org,
       to: infra-backend-v3}
    - {get: /detect-misdirected-requests, tls: third-example.wildcard.org, host: fith-example.wildcard.org,
       to: infra-backend-v3}
    - {get: /detect-misdirected-requests, tls: third-example.wildcard.org, host: fourth-example.wildcard.org,
       code: 421}
    - {get: /detect-misdirected-requests, tls: third-example.wildcard.org, host: second-example.org, code: 421}
    - {get: /detect-misdirected-requests, tls: third-example.wildcard.org, host: unknown-example.org, code: 421}
    - {get: /detect-misdirected-requests, tls: fourth-example.wildcard.org, host: fourth-example.wildcard.org,
       to: infra-backend-v1}
    - {get: /detect-misdirected-requests, tls: fourth-example.wildcard.org, host: fith-example.wildcard.org,
       code: 421}
    - {get: /detect-misdirected-requests, tls: unknown-example.org, host: example.org, to: infra-backend-v1}
    - {get: /detect-misdirected-requests, tls: unknown-example.org, host: unknown-example.org, code: 404}

GatewayWithAttachedRoutesWithPort8080:
  manifest: gateway-with-attached-routes-with-port-8080
  steps:
    - {serve: gateway-with-two-listeners-and-one-attached-route}
    - {listeners: [http-unattached, http]}
    - {listener: http-unattached, attachedRoutes: 0, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}
    - {listener: http, attachedRoutes: 1, supportedKinds: [HTTPRoute], Accepted: 'True', ResolvedRefs: 'True'}

BackendTLSPolicy:
  manifest: backendtlspolicy
  steps:
    - {serve: same-namespace-with-https-listener}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: https, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-wildcard-hostname, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {listener: https-with-hostname-matching-wildcard, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backendtlspolicy-reencrypt, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: backendtlspolicy/normative-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /backendtlspolicy, tls: https-listener.org, host: https-listener.org, code: 200, sni: abc.example.com}
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backendtlspolicy, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: backendtlspolicy/normative-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /backendtlspolicy, host: abc.example.com, code: 200, sni: abc.example.com}
    - {status: backendtlspolicy/host-mismatch, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /backendtlspolicy-host-mismatch, host: abc.example.com, code: 502}
    - {status: backendtlspolicy/cert-mismatch, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {get: /backendtlspolicy-cert-mismatch, host: abc.example.com, code: 502}
    - {status: backendtlspolicy/reconcile-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {patch: backendtlspolicy/reconcile-test, json: [{op: replace, path: /spec/validation/caCertificateRefs/0/name,
           value: tls-checks-ca-certificate-reconcile-test}]}
    - {status: backendtlspolicy/reconcile-test, Accepted: False NoValidCACertificate, ResolvedRefs: False InvalidCACertificateRef}
    - {trust: tls-checks-ca-certificate-reconcile-test}
    - {status: backendtlspolicy/reconcile-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {patch: configmap/tls-checks-ca-certificate-reconcile-test, json: [{op: replace, path: /data/ca.crt, value: ''}]}
    - {status: backendtlspolicy/reconcile-test, Accepted: False NoValidCACertificate, ResolvedRefs: False InvalidCACertificateRef}
    - {trust: tls-checks-ca-certificate-reconcile-test}
    - {status: backendtlspolicy/reconcile-test, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {patch: backendtlspolicy/reconcile-test, json: [{op: replace, path: /spec/validation/caCertificateRefs/0/name,
           value: tls-checks-ca-certificate}]}

BackendTLSPolicyConflictResolution:
  manifest: backendtlspolicy-conflict-resolution
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backendtlspolicy-conflict-resolution, Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
    - {status: backendtlspolicy/conflicted-without-section-name-1, Accepted: True Accepted}
    - {status: backendtlspolicy/conflicted-without-section-name-2, Accepted: False Conflicted}
    - {get: /backendtlspolicy-conflicted-without-section-name, host: abc.example.com, code: 200, sni: other.example.com}
    - {status: backendtlspolicy/conflicted-with-section-name-1, Accepted: True Accepted}
    - {status: backendtlspolicy/conflicted-with-section-name-2, Accepted: False Conflicted}
    - {get: /backendtlspolicy-conflicted-with-section-name, host: abc.example.com, code: 200, sni: other.example.com}
    - {status: backendtlspolicy/not-conflicted-with-section-name, Accepted: True Accepted}
    - {get: /backendtlspolicy-not-conflicted-with-section-name, host: abc.example.com, code: 200, sni: other.example.com}
    - {status: backendtlspolicy/not-conflicted-without-section-name, Accepted: True Accepted}
    - {get: /backendtlspolicy-not-conflicted-without-section-name, host: abc.example.com, code: 200, sni: abc.example.com}

BackendTLSPolicyInvalidCACertificateRef:
  manifest: backendtlspolicy-invalid-ca-certificate-ref
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backendtlspolicy-invalid-ca-certificate-ref, Accepted: True Accepted}
    - {status: backendtlspolicy/nonexistent-ca-certificate-ref, Accepted: False NoValidCACertificate, ResolvedRefs: False
         InvalidCACertificateRef}
    - {get: /backendtlspolicy-nonexistent-ca-certificate-ref, host: abc.example.com, code: 500}
    - {status: backendtlspolicy/malformed-ca-certificate-ref, Accepted: False NoValidCACertificate, ResolvedRefs: False
         InvalidCACertificateRef}
    - {get: /backendtlspolicy-malformed-ca-certificate-ref, host: abc.example.com, code: 500}

BackendTLSPolicyInvalidKind:
  manifest: backendtlspolicy-invalid-kind
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {listener: http, Accepted: 'True', Programmed: 'True', ResolvedRefs: 'True'}
    - {status: httproute/backendtlspolicy-invalid-kind-test, Accepted: True Accepted}
    - {status: backendtlspolicy/invalid-kind, Accepted: False NoValidCACertificate, ResolvedRefs: False InvalidKind}
    - {get: /backendtlspolicy-invalid-kind, host: abc.example.com, code: 500}

BackendTLSPolicyObservedGenerationBump:
  manifest: backendtlspolicy-observed-generation-bump
  steps:
    - {serve: same-namespace}
    - {status: gateway, Accepted: 'True', Programmed: 'True'}
    - {status: backendtlspolicy/observed-generation-bump}
    - {patch: backendtlspolicy/observed-generation-bump, json: [{op: replace, path: /spec/validation/hostname,
           value: foo.example.com}]}
    - {status: backendtlspolicy/observed-generation-bump, Accepted: 'True'}
