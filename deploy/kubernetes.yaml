# Two replicas of the gateway, on Piper. It needs Kubernetes 1.30, the image of deploy/Dockerfile in
# your registry, and the secret that docs/guides/deploying.md makes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: voicehub
data:
  voicehub.yaml: |
    models:
      local: {model_type: piper}
    voices:
      john: {options: {voice: en_US-john-medium}}
    server:
      drain_seconds: 25
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: voicehub
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: voicehub}
  template:
    metadata:
      labels: {app.kubernetes.io/name: voicehub}
    spec:
      terminationGracePeriodSeconds: 40 # longer than preStop and drain_seconds together
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be variables that begin with VOICEHUB_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: pull
          image: &image registry.example.org/voicehub:1
          command: [voicehub, pull, --config, /etc/voicehub/voicehub.yaml]
          envFrom: &secrets
            - secretRef: {name: voicehub}
          resources: &resources
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi} # it runs a piece at a time for each core of the limit
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: config, mountPath: /etc/voicehub, readOnly: true}
            - {name: home, mountPath: /var/lib/voicehub}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: gateway
          image: *image
          args: [--config, /etc/voicehub/voicehub.yaml]
          env:
            - {name: HF_HUB_OFFLINE, value: "1"} # it serves what was pulled, and no more
          envFrom: *secrets
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # SIGTERM closes the port, so the Service must drop the pod first
          resources: *resources
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: config, configMap: {name: voicehub}}
        - {name: home, emptyDir: {}} # with a claim here, a new pod downloads nothing
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: voicehub
spec:
  selector: {app.kubernetes.io/name: voicehub}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: voicehub
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: voicehub}
