# Gateways that serve the Gateway waypost/edge. The cluster needs the Gateway API's definitions
# first; docs/how-to/kubernetes-gateway.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - access.yaml
  - gateway.yaml
  - workload.yaml

configMapGenerator:
  - name: edge-waypost
    namespace: waypost
    files:
      - waypost.toml
    options:
      # With a hash in the name, each change would replace the pods instead of reloading them.
      disableNameSuffixHash: true

images:
  - name: waypost
    newName: registry.example/waypost  # the name and tag that you pushed
    newTag: 0.1.0
