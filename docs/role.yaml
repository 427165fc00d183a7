# All that `machline --live` and `machline collect` ask for.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machline
rules:
  - apiGroups: [""]
    resources: [nodes, events, namespaces, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators, clusterversions, infrastructures]
    verbs: [list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools, machineconfignodes]
    verbs: [list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machines, machinesets]
    verbs: [list, watch]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [list, watch]
  # Every kind in these groups bears on machines. Remove those that you do not run, and add your provider's.
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
      - hypershift.openshift.io
      - karpenter.sh
      - karpenter.k8s.aws
      - karpenter.azure.com
      - agent-install.openshift.io
      - capi-provider.agent-install.openshift.io
      - extensions.hive.openshift.io
    resources: ["*"]
    verbs: [list, watch]
---
# For the journals of Nodes in trouble. It also lets its holder run commands in any pod, so it is a role of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machline-journals
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
