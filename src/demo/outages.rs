//! A made-up outage of the API server, as its clients tell of it.

use serde_json::json;

use super::world::{Host, Log, World};

const LEASE_URL: &str = "https://api-int.demo.example.test:6443/apis/coordination.k8s.io/v1/leases";

impl World {
    /// The kubelets of `hosts` fail to renew their leases every ten seconds.
    pub(crate) fn cut_off(&mut self, hosts: &[Host], from: f64, until: f64, error: &str) {
        let mut at = from;
        while at <= until {
            for host in hosts {
                self.journal(host, at, &format!("\"Failed to update lease\" err=\"Put \\\"{LEASE_URL}\\\": {error}\""));
            }
            at += 10.0;
        }
    }

    /// An operator outside the lifecycle exits at `at`, with these last words.
    pub(crate) fn operator_dies(&mut self, name: &str, host: &Host, at: f64, words: &str) {
        let (folder, time) = (format!("namespaces/openshift-{name}/pods/{name}-operator-0"), self.time(at));
        let line = format!("{time} E{}       1 leaderelection.go:300] {words}", time.layout("%m%d %H:%M:%S%.6f"));
        self.append(&format!("{folder}/operator/operator/logs/previous.log"), &line);
        let metadata = json!({"name": format!("{name}-operator-0"), "namespace": format!("openshift-{name}")});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": host.node}});
        self.objects.insert(format!("{folder}/{name}-operator-0.yaml"), pod);
    }

    /// Every control plane host fails, and at the end three operators lose their leases.
    pub(crate) fn outage(&mut self, from: f64, until: f64, error: &str) {
        let masters = self.masters.clone();
        self.cut_off(&masters, from, until, error);
        for (name, host) in ["dns", "ingress", "storage"].into_iter().zip(&masters) {
            self.operator_dies(name, host, until, &format!("failed to renew lease openshift-{name}/leader: timed out"));
        }
    }

    pub(crate) fn lose_lease(&mut self, log: Log, at: f64, back: f64) {
        self.info(log, at, "failed to renew lease openshift-machine-api/leader: timed out waiting for the condition");
        self.log(log, at + 0.1, 'F', "leader election lost\ngoroutine 1 [running]:\nmain.main()");
        self.kill(log, at + 0.1, "Error", 1, Some(at + 1.4));
        self.info(log, back, "successfully acquired lease openshift-machine-api/leader");
    }
}
