apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: { name: waypost }
spec:
  controllerName: waypost.dev/gateway
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: edge, namespace: waypost }
spec:
  gatewayClassName: waypost
  listeners:
    # A listener on a port other than 80 and 443 needs one in the Service too.
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: { from: All }
