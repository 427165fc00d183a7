//! The things that happen to a made-up machine, each with the lines and objects that it leaves behind.

use serde_json::{Value, json};

use super::objects;
use super::world::{CLUSTER, Host, Log, Provider, World};

impl World {
    /// A cluster with a working control plane, gathered `gathered` seconds after the story starts.
    pub(crate) fn new(platform: Provider, version: &str, gathered: f64) -> Self {
        let mut world = Self::empty(platform, gathered);
        objects::cluster(&mut world, version);
        for log in [Log::Machine, Log::MachineSet, Log::Nodelink, Log::Approver] {
            world.info(log, -30.0, "successfully acquired lease openshift-machine-api/leader");
        }
        world.info(Log::Server, -60.0, "Launching server on :22623");
        for number in 0..3 {
            let host = world.host(&format!("master-{number}"), None);
            let joined = f64::from(number) * 14.0 - 200.0;
            world.declare(&host, -240.0);
            world.provision(&host);
            let client = world.csr(&host, false, joined, Some(joined + 9.0));
            world.journal(
                &host,
                joined + 9.2,
                &format!("certificate signing request {client} is approved, waiting to be issued"),
            );
            world.register(&host, joined + 14.0, Some(joined + 52.0));
            world.csr(&host, true, joined + 15.0, Some(joined + 29.0));
            world.link(&host, -20.0);
            world.masters.push(host);
        }
        world
    }

    /// A new Machine in the MachineSet of `zone`.
    pub(crate) fn worker(&mut self, zone: char, at: f64) -> Host {
        let name = format!("worker-{zone}-{}", self.suffix());
        let host = self.host(&name, Some(format!("{CLUSTER}-worker-{zone}")));
        self.declare(&host, at);
        host
    }

    /// A line of the machine controller that starts with the Machine's name.
    pub(crate) fn says(&mut self, host: &Host, at: f64, level: char, message: &str) {
        self.log(Log::Machine, at, level, &format!("{}: {message}", host.name));
    }

    pub(crate) fn attempt(&mut self, host: &Host, at: f64) {
        self.says(host, at - 0.21, 'I', "reconciling Machine");
        if self.platform == Provider::Aws {
            self.says(host, at - 0.01, 'I', "Instance does not exist");
        }
        self.says(host, at, 'I', "reconciling machine triggers idempotent create");
    }

    pub(crate) fn refuse(&mut self, host: &Host, at: f64, error: &str) {
        self.attempt(host, at);
        self.says(host, at + 1.37, 'W', &format!("failed to create machine: {error}"));
    }

    pub(crate) fn fail(&mut self, host: &Host, at: f64, message: &str) {
        self.says(host, at, 'I', "going into phase \"Failed\"");
        let stamp = self.stamp(at);
        let status = &mut self.machine(host)["status"];
        (status["phase"], status["errorMessage"], status["lastUpdated"]) =
            (json!("Failed"), json!(message), json!(stamp));
    }

    /// A CloudTrail record, returned for adding to.
    pub(crate) fn call(&mut self, at: f64, action: &str, user: &str, agent: &str) -> &mut Value {
        let (request, id, index) = (self.uuid(), self.uuid(), self.trail.len());
        self.trail.push(json!({
            "eventVersion": "1.09", "userIdentity": {"type": "IAMUser", "userName": user}, "eventTime": self.stamp(at), "eventSource": "ec2.amazonaws.com",
            "eventName": action, "awsRegion": "us-east-1", "sourceIPAddress": "203.0.113.8", "userAgent": agent, "requestID": request, "eventID": id,
        }));
        &mut self.trail[index]
    }

    pub(crate) fn run_instances(&mut self, host: &Host, at: f64) -> &mut Value {
        let record = self.call(at, "RunInstances", "demo-machine-api", "openshift.io cluster-api-provider-aws/demo");
        record["requestParameters"] = json!({"instanceType": "m6i.xlarge", "tagSpecificationSet": {"items": [{"resourceType": "instance", "tags": [{"key": "Name", "value": host.name}]}]}});
        record
    }

    pub(crate) fn terminate(&mut self, host: &Host, at: f64, user: &str, agent: &str) {
        let record = self.call(at, "TerminateInstances", user, agent);
        record["requestParameters"] = json!({"instancesSet": {"items": [{"instanceId": host.instance}]}});
        record["responseElements"] = json!({"instancesSet": {"items": [{"instanceId": host.instance, "previousState": {"name": "running"}, "currentState": {"name": "shutting-down"}}]}});
    }

    /// A create that works, in the platform's own words. The instance exists two seconds later.
    pub(crate) fn launch(&mut self, host: &Host, at: f64) {
        self.attempt(host, at);
        self.provision(host);
        let done = at + 2.064;
        match self.platform {
            Provider::Aws => {
                let instance = json!({"instanceId": host.instance, "instanceState": {"name": "pending"}, "privateIpAddress": host.address});
                self.run_instances(host, done)["responseElements"] = json!({"instancesSet": {"items": [instance]}});
                self.says(host, done, 'I', &format!("ProviderID set at machine spec: {}", host.provider_id));
                self.says(host, done + 0.001, 'I', "Instance state still pending, returning an error to requeue");
                self.says(host, done + 0.002, 'W', "failed to create machine: requeue in: 20s");
            }
            Provider::Azure => self.info(Log::Machine, done, &format!("successfully created vm {} ", host.name)),
            Provider::Gcp => self.says(host, done, 'I', "machine status is \"PROVISIONING\", requeuing..."),
            Provider::VSphere | Provider::OpenStack => self.says(host, done, 'I', "created instance, requeuing"),
        }
    }

    /// The controller's half-minute polling of a machine that has no Node.
    pub(crate) fn await_node(&mut self, host: &Host, from: f64, until: f64) {
        let mut at = from;
        while at < until.min(self.gathered) {
            self.says(host, at, 'I', "reconciling Machine");
            self.says(host, at + 0.18, 'I', "reconciling machine triggers idempotent update");
            self.says(host, at + 0.43, 'I', "has no node yet, requeuing");
            at += 30.517;
        }
    }

    /// On AWS the server sees the load balancer.
    pub(crate) fn ignite(&mut self, host: &Host, at: f64) {
        let address = if self.platform == Provider::Aws { "198.51.100.75" } else { &host.address };
        let port = 40_000 + at as u32 % 20_000;
        self.info(Log::Server, at, &format!("Pool \"worker\" requested by address:\"{address}:{port}\" User-Agent:\"Ignition/2.18.0\" Accept-Header: \"application/vnd.coreos.ignition+json\""));
    }

    pub(crate) fn link(&mut self, host: &Host, at: f64) {
        self.info(
            Log::Nodelink,
            at,
            &format!("Adding providerID \"{}\" for machine \"{}\" to indexer", host.provider_id, host.name),
        );
        self.info(
            Log::Nodelink,
            at + 0.02,
            &format!("Successfully updated nodeRef for machine \"{}\" and node \"{}\"", host.name, host.node),
        );
        let status = &mut self.machine(host)["status"];
        (status["nodeRef"], status["phase"]) = (json!({"kind": "Node", "name": host.node}), json!("Running"));
        self.node(host)["metadata"]["annotations"] =
            json!({"machine.openshift.io/machine": format!("openshift-machine-api/{}", host.name)});
    }

    /// From the client CSR at `at` to Ready 40 seconds later. The Node is linked at `linked`, or at once.
    pub(crate) fn join(&mut self, host: &Host, at: f64, linked: Option<f64>) {
        let linked = linked.unwrap_or(at + 6.4);
        self.csr(host, false, at, Some(at));
        self.register(host, at + 6.0, Some(at + 40.0));
        let serving = self.csr(host, true, at + 7.0, Some(linked + 1.0));
        let refusals = std::iter::successors(Some(0.2), |wait| Some(wait * 2.0))
            .map(|wait| at + 7.0 + wait)
            .take_while(|&at| at < linked);
        refusals.for_each(|at| {
            self.log(
                Log::Approver,
                at,
                'E',
                &format!("{serving}: Serving Cert: No target machine for node \"{}\"", host.node),
            )
        });
        self.link(host, linked);
    }

    /// A worker that is created at `at`, asks for ignition `ignition` seconds later, and files its CSR after `csr`.
    pub(crate) fn healthy(&mut self, zone: char, at: f64, ignition: f64, csr: f64) -> Host {
        let host = self.booted(zone, at, ignition, csr);
        self.join(&host, at + csr, None);
        host
    }

    /// Like `healthy`, but it gets no further than ignition. The controller polls it for `polled` seconds.
    pub(crate) fn booted(&mut self, zone: char, at: f64, ignition: f64, polled: f64) -> Host {
        let host = self.worker(zone, at);
        let launch = at + 2.308 + f64::from(u32::from(zone) % 4) * 3.1;
        self.launch(&host, launch);
        self.await_node(&host, launch + 22.0, at + polled);
        self.ignite(&host, at + ignition + 0.451);
        host
    }

    pub(crate) fn delete_pass(&mut self, host: &Host, at: f64) {
        self.says(host, at, 'I', "reconciling machine triggers delete");
    }

    /// From the end of the drain at `at` until the Machine is gone.
    pub(crate) fn finish_deleting(&mut self, host: &Host, at: f64) {
        self.info(Log::Machine, at, &format!("drain successful for machine \"{}\"", host.name));
        if self.platform == Provider::Aws {
            self.terminate(host, at + 0.3, "demo-machine-api", "openshift.io cluster-api-provider-aws/demo");
        }
        self.says(host, at + 0.4, 'I', &format!("deleting node \"{}\" for machine", host.node));
        self.says(host, at + 1.5, 'I', "machine deletion successful");
        self.remove(host);
    }

    /// A test in the job's build log.
    pub(crate) fn test(&mut self, name: &str, from: f64, until: f64, failure: Option<&str>) {
        self.append("build-log.txt", &format!("started: (0/1/1) \"{name}\"\n"));
        if let Some(failure) = failure {
            self.append(
                "build-log.txt",
                &format!("{}: INFO: {failure}", self.time(until).layout("%b %d %H:%M:%S%.3f")),
            );
        }
        let outcome = if failure.is_some() { "failed" } else { "passed" };
        self.append(
            "build-log.txt",
            &format!("{outcome}: ({}s) {} \"{name}\"\n", until - from, self.time(until).layout("%Y-%m-%dT%H:%M:%S")),
        );
    }
}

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
