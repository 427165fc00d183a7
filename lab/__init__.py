"""Real Kubernetes programs on loopback, with staged faults. See README.md."""
