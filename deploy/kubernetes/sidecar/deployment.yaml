apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  template:
    spec:
      # The app's preStop (10 s), its own shutdown (20 s), then the sidecar's drain_timeout (10 s).
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }

      initContainers:
        - name: waypost
          image: waypost
          # This makes it a native sidecar: it starts before the app, and is stopped after it.
          restartPolicy: Always
          ports:
            - { name: http, containerPort: 8080 }
            - { name: waypost-admin, containerPort: 9901 }
          # None of these depends on the app, which starts only once the first has passed.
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
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            # The whole folder: a subPath mount never sees a change.
            - { name: table, mountPath: /etc/waypost, readOnly: true }
            # For large buffered uploads.
            - { name: tmp, mountPath: /tmp }

      containers:
        # A second Waypost plays the service. Put yours here, listening on 127.0.0.1:3000.
        - name: app
          image: waypost
          # The kubelet cannot reach the pod's loopback, so it asks through the sidecar.
          readinessProbe:
            httpGet: { path: /healthz, port: 8080 }
            periodSeconds: 2
          lifecycle:
            # The app is stopped first, so it is the one that must outlast the pod's endpoints.
            preStop:
              sleep: { seconds: 10 }
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: app, mountPath: /etc/waypost, readOnly: true }

      volumes:
        - name: table
          configMap: { name: shop-waypost }
        - name: app
          configMap: { name: shop-app }
        - name: tmp
          emptyDir: {}
