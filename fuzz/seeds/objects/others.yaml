apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: "2031-03-04T10:00:00Z"
    deletionTimestamp: "2031-03-04T10:05:00Z"
    name: demo-worker-1
- apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata:
    creationTimestamp: "2031-03-04T09:00:00Z"
    name: rack-1
  spec:
    consumerRef:
      name: demo-worker-1
  status:
    errorMessage: |-
      no answer
      from the board
    poweredOn: false
- apiVersion: events.k8s.io/v1
  eventTime: "2031-03-04T10:30:00.000001Z"
  kind: Event
  note: 'it''s still
    draining'
  reason: DrainRequeued
  regarding: {kind: Machine, name: demo-worker-1}
kind: List
