# A training job with `gputrace metrics` beside it. It needs Kubernetes 1.29 or later.
#
# Put your image, with gputrace installed, in both places. The sidecar uses the same image because
# it reads the names of C and C++ functions from the program's own binaries.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    metadata:
      labels:
        app: train
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9410"
    spec:
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 60
      volumes:
        # Use a persistent volume if the traces are to outlive the pod.
        - name: traces
          emptyDir: {}
      containers:
        - name: train
          image: your-image
          command: [gputrace, run, --keep, 256MiB, -o, "/traces/%n.%h.%p.gtrace", --, python3, train.py]
          env:
            - { name: GPUTRACE_CUPTI, value: "off" }
          resources:
            limits:
              nvidia.com/gpu: 1
          volumeMounts:
            - name: traces
              mountPath: /traces
      initContainers:
        - name: gputrace
          image: your-image
          restartPolicy: Always # this makes it a sidecar, which ends with the job
          command: [gputrace, metrics, --listen, "0.0.0.0:9410", /traces]
          ports:
            - name: metrics
              containerPort: 9410
          readinessProbe:
            httpGet:
              path: /
              port: metrics
          lifecycle:
            # This leaves time for one more scrape, which tells how the job ended.
            preStop:
              exec:
                command: [sleep, "45"]
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
          volumeMounts:
            - name: traces
              mountPath: /traces
              readOnly: true
