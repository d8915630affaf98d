# It needs the Secret `glovebox`, with glovebox.toml and keyring.json. docs/install.md says why it is privileged.
apiVersion: apps/v1
kind: Deployment
metadata: {name: glovebox-worker}
spec:
  replicas: 2
  selector: {matchLabels: {app: glovebox-worker}}
  template:
    metadata: {labels: {app: glovebox-worker}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 330
      containers:
        - name: glovebox-worker
          image: glovebox
          args: [serve, --metrics-address, "0.0.0.0:9464", --config, /etc/glovebox/glovebox.toml, --keyring, /etc/glovebox/keyring.json]
          ports: [{name: http, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources: {requests: {cpu: "2", memory: 6Gi}, limits: {memory: 6Gi}}
          securityContext:
            readOnlyRootFilesystem: true
            privileged: true
            runAsUser: 0
          volumeMounts:
            - {name: settings, mountPath: /etc/glovebox, readOnly: true}
            - {name: home, mountPath: /var/lib/glovebox}
      volumes:
        - {name: settings, secret: {secretName: glovebox, defaultMode: 0440}}
        - {name: home, emptyDir: {}}
