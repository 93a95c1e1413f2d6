apiVersion: v1
kind: Namespace
metadata:
  name: waypost
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: waypost, namespace: waypost }
---
# What routes in any namespace need. ConfigMaps hold the CA certificates of a BackendTLSPolicy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: waypost }
rules:
  - apiGroups: [""]
    resources: [namespaces, services, configmaps]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, httproutes, grpcroutes, referencegrants, backendtlspolicies]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status, httproutes/status, grpcroutes/status, backendtlspolicies/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: waypost }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: waypost }
subjects: [{ kind: ServiceAccount, name: waypost, namespace: waypost }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: waypost, namespace: waypost }
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    resourceNames: [edge]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status]
    resourceNames: [edge]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [waypost-edge]
    verbs: [get, update]
  # Kubernetes cannot limit this one to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: waypost, namespace: waypost }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: waypost }
subjects: [{ kind: ServiceAccount, name: waypost, namespace: waypost }]
---
# It is bound in the gateway's own namespace alone. Bind it in any other that holds a certificate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: waypost-secrets }
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: waypost-secrets, namespace: waypost }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: waypost-secrets }
subjects: [{ kind: ServiceAccount, name: waypost, namespace: waypost }]
