# It needs gateway.pem in the Secret too, from `glovebox keys issue gateway --delegate`, and an ingress that adds TLS.
apiVersion: apps/v1
kind: Deployment
metadata: {name: glovebox-gateway}
spec:
  replicas: 2
  selector: {matchLabels: {app: glovebox-gateway}}
  template:
    metadata: {labels: {app: glovebox-gateway}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: glovebox-gateway
          image: glovebox
          args: [gateway, --listen, "0.0.0.0:8420", --behind-tls-proxy, --agent-key, /etc/glovebox/gateway.pem, --config, /etc/glovebox/glovebox.toml, --keyring, /etc/glovebox/keyring.json]
          ports: [{name: http, containerPort: 8420}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 4Gi}}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/glovebox, readOnly: true}
            - {name: home, mountPath: /var/lib/glovebox}
      volumes:
        - {name: settings, secret: {secretName: glovebox, defaultMode: 0440}}
        - {name: home, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: glovebox-gateway}
spec:
  selector: {app: glovebox-gateway}
  ports: [{port: 80, targetPort: http}]
