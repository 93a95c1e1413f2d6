apiVersion: apps/v1
kind: Deployment
metadata:
  name: edge
spec:
  replicas: 3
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
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001  # the image's group, which may then read the key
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
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: edge-redis, key: password }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: https, containerPort: 8443 }
            - { name: waypost-admin, containerPort: 9901 }
          startupProbe:
            httpGet: { path: /readyz, port: 9901 }
            periodSeconds: 1
            failureThreshold: 60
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
            # Whole folders: a subPath mount never sees a new table or a renewed certificate.
            - { name: table, mountPath: /etc/waypost, readOnly: true }
            - { name: tls, mountPath: /etc/waypost-tls, readOnly: true }
            # For large buffered uploads.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: table
          configMap: { name: edge-waypost }
        - name: tls
          secret: { secretName: edge-tls, defaultMode: 0440 }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: edge
spec:
  type: LoadBalancer
  # Keeps the client's address, which the rate limit counts by.
  externalTrafficPolicy: Local
  selector: { app.kubernetes.io/name: edge }
  ports:
    - { name: http, port: 80, targetPort: 8080 }
    - { name: https, port: 443, targetPort: 8443 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: edge
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: edge }
