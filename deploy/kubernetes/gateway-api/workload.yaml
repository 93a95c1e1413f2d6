apiVersion: apps/v1
kind: Deployment
metadata: { name: edge, namespace: waypost }
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: edge }
  template:
    metadata:
      labels: { app.kubernetes.io/name: edge }
    spec:
      # More than the table's drain_delay and drain_timeout together.
      terminationGracePeriodSeconds: 40
      serviceAccountName: waypost
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: edge }
      containers:
        - name: waypost
          image: waypost
          ports:
            - { name: http, containerPort: 8080 }
            - { name: https, containerPort: 8443 }
            - { name: waypost-admin, containerPort: 9901 }
          # It fails until the first sync with the API server.
          readinessProbe:
            httpGet: { path: /readyz, port: 9901 }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: 9901 }
          resources:
            requests: { cpu: "1", memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            # A whole folder, since a subPath mount never sees a new table.
            - { name: table, mountPath: /etc/waypost, readOnly: true }
            # For large buffered uploads.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: table
          configMap: { name: edge-waypost }
        - name: tmp
          emptyDir: {}
---
# It has the Gateway's name, so its addresses go into the Gateway's status.
apiVersion: v1
kind: Service
metadata: { name: edge, namespace: waypost }
spec:
  type: LoadBalancer
  # Keeps the client's address, which a rate limit counts by.
  externalTrafficPolicy: Local
  selector: { app.kubernetes.io/name: edge }
  ports:
    - { name: http, port: 80, targetPort: 8080 }
    - { name: https, port: 443, targetPort: 8443 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: edge, namespace: waypost }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: edge }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: edge, namespace: waypost }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: edge }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
