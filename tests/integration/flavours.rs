//! Machines that the Machine API does not make. All of these inputs are made up, in the shapes of each project's source.

use serde_json::{Value, json};

use crate::made_up::{Answer, at, condition, diagnose, items, node, object};
use crate::support::Scratch;

fn machine(name: &str, status: Value) -> Value {
    let spec = json!({
        "clusterName": "yew",
        "infrastructureRef": {"kind": "LoomMachine", "name": "loom-7"},
        "bootstrap": {"configRef": {"kind": "KubeadmConfig", "name": "boot-7"}},
    });
    object(
        "cluster.x-k8s.io/v1beta1",
        "Machine",
        name,
        json!({"metadata": {"namespace": "fleet"}, "spec": spec, "status": status}),
    )
}

fn part(version: &str, kind: &str, name: &str, condition: Value) -> Value {
    let metadata = json!({"namespace": "fleet", "ownerReferences": [{"kind": "Machine", "name": "yew-md-x7k2p"}]});
    object(version, kind, name, json!({"metadata": metadata, "status": {"conditions": [condition]}}))
}

#[test]
fn a_provider_that_nobody_has_seen_is_quoted() {
    let refusal = condition(1, "LoomWoven", "False", "WeaveFailed", "the loom has no thread left");
    let objects = [
        machine("yew-md-x7k2p", json!({"phase": "Provisioning"})),
        part("weaving.example.test/v1", "LoomMachine", "loom-7", refusal),
        node("manager-0", json!({})),
    ];
    let answer = diagnose(&[("all.json", &items(&objects))]);
    answer.is(&["error create-failed yew-md-x7k2p"]).says("no thread left").knows_no_openshift();
    assert_eq!(answer.json["cluster"]["flavour"], "cluster-api");
}

#[test]
fn bootstrap_data_that_never_comes() {
    let wait = condition(0, "DataSecretAvailable", "False", "WaitingForControlPlaneAvailable", "");
    let objects = [
        machine("yew-md-x7k2p", json!({"phase": "Pending"})),
        part("bootstrap.cluster.x-k8s.io/v1beta1", "KubeadmConfig", "boot-7", wait),
        node("manager-0", json!({})),
    ];
    diagnose(&[("all.json", &items(&objects))])
        .is(&["error create-failed yew-md-x7k2p"])
        .says("The bootstrap data is not ready")
        .says("WaitingForControlPlaneAvailable")
        .knows_no_openshift();
}

#[test]
fn a_managed_machine_is_not_missed_among_the_management_clusters_nodes() {
    let with = |health| {
        let status = json!({"phase": "Running", "nodeRef": {"name": "yew-node-1"}, "conditions": [health]});
        diagnose(&[("all.json", &items(&[machine("yew-md-x7k2p", status), node("manager-0", json!({}))]))])
    };
    let healthy = with(condition(3, "NodeHealthy", "True", "", ""));
    assert_eq!(healthy.is(&[]).states(), ["manager-0 ready", "yew-md-x7k2p ready"]);
    with(condition(20, "NodeHealthy", "Unknown", "NodeConditionsFailed", "Node condition Ready is Unknown"))
        .is(&["error node-not-ready yew-md-x7k2p"])
        .says("Node condition Ready is Unknown");
}

#[test]
fn a_script_that_fails_in_any_words_is_quoted() {
    let output = "Cloud-init v. 24.4 running 'modules:final' at Tue, 04 Mar 2031 10:02:00 +0000. Up 31.20 seconds.\n\
                  Fetching the shuttle\n\
                  shuttle: error: the spindle is missing\n\
                  2031-03-04 10:02:09,114 - cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /x)\n";
    let objects = items(&[machine("yew-md-x7k2p", json!({"phase": "Provisioned"})), node("manager-0", json!({}))]);
    let files = [
        ("clusters/bootstrap/resources/fleet/Machine/all.json", &*objects),
        ("clusters/bootstrap/resources/fleet/Secret/yew.yaml", "not to be opened"),
        ("clusters/yew/machines/yew-md-x7k2p/cloud-init-output.log", output),
        ("clusters/yew/machines/yew-md-x7k2p/kubelet-version.log", "Kubernetes v1.33.0\n"),
    ];
    diagnose(&files).is(&["error host-failed yew-md-x7k2p"]).says("the spindle is missing").knows_no_openshift();
}

fn hosted_dump(pool_conditions: Value) -> Answer {
    let mut machine = machine("yew-md-x7k2p", json!({"phase": "Provisioned"}));
    machine["metadata"]["annotations"] = json!({"hypershift.openshift.io/nodePool": "clusters/yew"});
    let pool = object(
        "hypershift.openshift.io/v1beta1",
        "NodePool",
        "yew",
        json!({"status": {"conditions": pool_conditions}}),
    );
    let version = |id: &str| {
        object("config.openshift.io/v1", "ClusterVersion", "version", json!({"spec": {"clusterID": id}})).to_string()
    };
    let manager = node(
        "manager-0",
        json!({"metadata": {"annotations": {"machine.openshift.io/machine": "openshift-machine-api/m-0"}}}),
    );
    diagnose(&[
        ("namespaces/fleet/cluster.x-k8s.io/machines/yew-md-x7k2p.yaml", &machine.to_string()),
        ("namespaces/clusters/hypershift.openshift.io/nodepools/yew.yaml", &pool.to_string()),
        ("cluster-scoped-resources/core/nodes/manager-0.yaml", &manager.to_string()),
        ("cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml", &version("of-the-manager")),
        (
            "hostedcluster-yew/cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml",
            &version("of-the-guest"),
        ),
    ])
}

#[test]
fn a_hosted_rollout_whose_hosts_do_not_reach_ignition() {
    let answer = hosted_dump(json!([
        condition(0, "ReachedIgnitionEndpoint", "False", "ignitionNotReached", ""),
        condition(0, "UpdatingConfig", "True", "AsExpected", "Updating config in progress"),
    ]));
    answer.is(&["error ignition-not-reached yew-md-x7k2p", "warning update-stuck"]).says("ignitionEndpoint");
    assert!(!answer.words.contains("22623"));
    assert_eq!(answer.json["cluster"]["flavour"], "hosted");
    assert_eq!(answer.json["cluster"]["id"], "of-the-guest");
}

#[test]
fn a_node_claim_that_is_never_initialised() {
    let conditions = [
        condition(0, "Launched", "True", "Launched", ""),
        condition(
            1,
            "Initialized",
            "Unknown",
            "ResourceNotRegistered",
            "Resource \"example.test/gpu\" was requested but not registered",
        ),
    ];
    let claim = object(
        "karpenter.sh/v1",
        "NodeClaim",
        "gpu-x7k2p",
        json!({"status": {"nodeName": "node-7", "conditions": conditions}}),
    );
    diagnose(&[("all.json", &items(&[claim, node("node-7", json!({}))]))])
        .is(&["error node-not-ready gpu-x7k2p"])
        .says("example.test/gpu")
        .knows_no_openshift();
}

#[test]
fn a_node_class_that_is_not_ready_needs_no_machine() {
    let conditions = [
        condition(0, "SubnetsReady", "False", "SubnetsNotFound", "SubnetSelector did not match any Subnets"),
        condition(0, "Ready", "False", "UnhealthyDependents", "SubnetsReady=False"),
    ];
    let class =
        object("karpenter.k8s.aws/v1", "EC2NodeClass", "default", json!({"status": {"conditions": conditions}}));
    diagnose(&[("class.json", &items(&[class]))])
        .is(&["error create-failed"])
        .says("did not match any Subnets")
        .says("kubectl describe ec2nodeclass.karpenter.k8s.aws/default");
}

#[test]
fn a_fleet_call_is_the_launch_of_its_instance() {
    let scratch = Scratch::with_demo("karpenter");
    let machines = scratch.run("machines --format json karpenter").json();
    let claim = &machines["machines"][0];
    let fleet = json!({"fleetInstanceSet": {"item": {"instanceIds": {"item": claim["instance"]}}}});
    let record = json!({"eventName": "CreateFleet", "eventTime": "2025-03-04T10:18:02Z", "responseElements": {"CreateFleetResponse": fleet}});
    scratch.write("trail.json", json!({"Records": [record]}).to_string());
    let entries = scratch.run("timeline --format jsonl --source cloud karpenter trail.json").json_lines();
    assert_eq!(entries[0]["machines"][0]["name"], claim["name"], "{claim}");
}

fn install_events(lines: &[(u32, &str)]) -> Answer {
    let lines: String = lines.iter().map(|(minute, message)| format!("{} {message}\n", at(*minute))).collect();
    diagnose(&[("events.txt", &lines)])
}

#[test]
fn only_the_last_word_on_an_assisted_host_counts() {
    let mut events = vec![
        (0, "Host localhost: updated status from discovering to insufficient (The hostname localhost is forbidden)"),
        (1, "Host ash-0: updated status from discovering to insufficient (Host cannot be installed: no NTP source)"),
    ];
    install_events(&events).is(&["error install-failed ash-0"]).says("fails a validation").says("no NTP source");
    events.push((3, "Host ash-0: updated status from insufficient to disconnected (Host has stopped communicating)"));
    install_events(&events).is(&["error install-failed ash-0"]).says("has disconnected");
    events.extend([
        (5, "Host ash-0: updated status from disconnected to known (Host is ready to be installed)"),
        (6, "Host: ash-0, reached installation stage Starting installation: master"),
        (9, "Host: ash-0, reached installation stage Rebooting"),
    ]);
    install_events(&events).is(&[]);
    let timeout = (
        50,
        "Host ash-0: updated status from installing-in-progress to error (its installation stage Rebooting took longer than expected 40m0s)",
    );
    install_events(&[&events[..], &[timeout]].concat()).is(&["error install-failed ash-0"]).says("not come back");
    events.push((20, "Host: ash-0, reached installation stage Done"));
    assert_eq!(install_events(&events).is(&[]).states(), ["ash-0 ready"]);
}

#[test]
fn events_copied_from_the_console_are_newest_first() {
    let events = "3/4/2031, 1:05:00 PM\tHost ash-0: updated status from insufficient to known (Host is ready to be installed)\n\
                  3/4/2031, 11:50:00 AM\tHost ash-0: updated status from discovering to insufficient (no NTP source)\n";
    assert_eq!(diagnose(&[("events.txt", events)]).is(&[]).states(), ["ash-0 provisioning"]);
}

#[test]
fn an_agent_is_a_machine_under_its_hosts_name() {
    let conditions = [condition(
        2,
        "Validated",
        "False",
        "ValidationsFailing",
        "The agent's validations are failing: too little memory",
    )];
    let more = json!({"spec": {"hostname": "ash-2"}, "status": {"conditions": conditions}});
    let agent = object("agent-install.openshift.io/v1beta1", "Agent", "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f", more);
    diagnose(&[("agents.json", &items(&[agent]))]).is(&["error install-failed ash-2"]).says("too little memory");
}

fn app_errors() -> String {
    (0..45).map(|minute| format!("{} ERROR the node list of the shop cannot be loaded\n", at(minute))).collect()
}

#[test]
fn a_healthy_dump_is_quiet_whatever_its_applications_log() {
    let nodes = json!({"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": node("node-7", json!({}))["metadata"], "status": node("", json!({}))["status"]}]});
    let nodes = format!("{nodes:#}\n");
    let frame = |edge: &str| format!("==== {edge} logs for container web of pod shop/web-0 ====\n");
    let log = format!("{}{}{}", frame("START"), app_errors(), frame("END"));
    let forms = [
        diagnose(&[("nodes.json", &nodes), ("shop/web-0/logs.txt", &log)]),
        diagnose(&[("dump.txt", &format!("{nodes}{log}"))]),
        diagnose(&[
            ("cluster-resources/nodes.json", &nodes),
            ("cluster-resources/pods/logs/shop/web-0/web.log", &app_errors()),
            ("cluster-resources/services/shop.json", "["),
            ("shop/web-0/web.log", &app_errors()),
            ("analysis.json", "[{\"name\": \"a check\"}]"),
        ]),
    ];
    for answer in forms {
        assert_eq!(answer.is(&[]).states(), ["node-7 ready"]);
        assert_eq!(answer.json["cluster"]["flavour"], "kubernetes");
    }
}

#[test]
fn a_node_with_a_deletion_timestamp_is_deleting() {
    let node = node("node-7", json!({"metadata": {"deletionTimestamp": at(5), "finalizers": ["example.test/backup"]}}));
    let answer = diagnose(&[("nodes.json", &items(&[node]))]);
    answer.is(&["error drain-blocked node-7"]).says("example.test/backup").knows_no_openshift();
    assert_eq!(answer.states(), ["node-7 deleting"]);
}

#[test]
fn a_syslog_needs_no_pids() {
    let line = |minute: u32| {
        format!(
            "Mar  4 10:{minute:02}:00 node-7 kubelet: E0304 10:{minute:02}:00.000000 812 kubelet_node_status.go:96] \"Unable to register node with API server\" err=\"Unauthorized\"\n"
        )
    };
    let log: String = (0..20).map(line).collect();
    let files = [
        ("system/instance-id.txt", "i-0a1b2c3d4e5f60718\n"),
        ("var_log/messages", &log),
        ("var_log/aws-routed-eni/ipamd.log", &app_errors()),
    ];
    diagnose(&files).is(&["error host-failed kubelet node-7"]).says("Unauthorized").knows_no_openshift();
}

#[test]
fn the_windows_operators_error_is_evidence_about_its_machine() {
    let metadata = json!({"namespace": "openshift-machine-api", "labels": {"machine.openshift.io/os-id": "Windows"}});
    let machine = object(
        "machine.openshift.io/v1beta1",
        "Machine",
        "win-x7k2p",
        json!({"metadata": metadata, "status": {"phase": "Provisioned"}}),
    );
    let line = |minute| {
        format!(
            "{}\n",
            json!({"level": "error", "ts": at(minute), "msg": "Reconciler error", "name": "win-x7k2p", "error": "the key is refused by the instance"})
        )
    };
    let answer = diagnose(&[
        ("namespaces/openshift-machine-api/machine.openshift.io/machines/win-x7k2p.yaml", &machine.to_string()),
        (
            "namespaces/openshift-windows-machine-config-operator/pods/wmco-0/manager/manager/logs/current.log",
            &[10, 20, 30].map(line).concat(),
        ),
    ]);
    answer.is(&["error slow-stage win-x7k2p"]).says("the key is refused").says("over SSH");
}

#[test]
fn a_gather_that_collected_nearly_nothing_is_called_that() {
    let log = "[must-gather      ] OUT Using must-gather plug-in image: registry.example.test/gather\n\
               [must-gather-x7k2p] OUT gather did not start: unable to pull image: ImagePullBackOff\n";
    diagnose(&[("must-gather.logs", log), ("timestamp", "2031-03-04 10:00:00.1 +0000 UTC m=+0.1\n")])
        .is(&["warning evidence-gap"])
        .says("collected nearly nothing")
        .says("unable to pull image");
}

#[test]
fn a_host_that_asks_for_its_config_over_ipv6_is_a_machine() {
    for address in ["[2001:db8::7]:40112", "[2001:DB8:0::7]:40112", "[2001:db8::7%ens3]:40112"] {
        let request = format!(
            "{} I0304 10:20:00.000000 1 api.go:110] Pool worker requested by address:\"{address}\" User-Agent:\"Ignition/2.18.0\"\n",
            at(20)
        );
        let answer = diagnose(&[
            ("cluster-scoped-resources/core/nodes/master-0.yaml", &node("master-0", json!({})).to_string()),
            (
                "namespaces/openshift-machine-config-operator/pods/machine-config-server-r8w4n/machine-config-server/machine-config-server/logs/current.log",
                &request,
            ),
            ("timestamp", "2031-03-04 10:45:00.1 +0000 UTC m=+0.1\n"),
        ]);
        assert_eq!(answer.states(), ["2001:db8::7 stalled", "master-0 ready"], "{address}");
    }
}

#[test]
fn an_age_in_a_table_and_a_creation_time_beside_it_tell_when_the_paste_was_made() {
    let waits = condition(0, "Initialized", "Unknown", "ResourceNotRegistered", "Resource \"gear\" was not registered");
    let conditions = [condition(1, "Launched", "True", "", ""), condition(2, "Registered", "True", "", ""), waits];
    let status = json!({"status": {"conditions": conditions, "nodeName": "node-7"}});
    let claim = object("karpenter.sh/v1", "NodeClaim", "gear-k3m7q", status).to_string();
    let table = "NAME         TYPE   CAPACITY   ZONE   NODE     READY     AGE\n\
                 gear-k3m7q   g5     spot       a      node-7   Unknown   50m\n";
    diagnose(&[("claim.json", &claim), ("table.txt", table)]).says("was not registered").says("48m00s");
}

#[test]
fn a_kubelet_that_keeps_exiting_is_found_in_the_syslog_of_an_old_systemd() {
    let run = |minute: u32| {
        [
            "systemd: Started kubelet: The Kubernetes Node Agent.",
            "kubelet: E0304 10:00:00.5 7 run.go:74] \"command failed\" err=\"the loom is not threaded\"",
            "systemd: kubelet.service: main process exited, code=exited, status=1/FAILURE",
            "systemd: Unit kubelet.service entered failed state.",
        ]
        .map(|line| format!("Mar  4 10:0{minute}:00 node-7 {line}\n"))
        .concat()
    };
    diagnose(&[("messages", &[1, 2, 3, 4].map(run).concat())])
        .is(&["error host-failed kubelet node-7"])
        .says("not threaded");
}
