//! A real API server and etcd on free loopback ports. `MACHLINE_KUBERNETES` names the folder of their programs.

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Scratch, eventually};

const POLICY: &str = r#"{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
    "rules": [{"level": "Metadata", "users": ["reader"]}, {"level": "None"}]}"#;

/// It is stopped when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Its folder has a kubeconfig for each of `admin`, `reader`, `stranger` and `expired`.
pub struct ControlPlane {
    api_server: Option<Process>,
    _etcd: Process,
    /// The API server's, and etcd's two.
    ports: [u16; 3],
    pub folder: Scratch,
}

fn program(name: &str) -> String {
    let folder =
        PathBuf::from(std::env::var_os("MACHLINE_KUBERNETES").unwrap_or_else(|| panic!("set MACHLINE_KUBERNETES")));
    folder.join(name).display().to_string()
}

fn start(folder: &Scratch, name: &str, options: &str) -> Process {
    let (mut command, log) =
        (folder.command(&program(name)), File::create(folder.path(&format!("{name}.log"))).unwrap());
    Process(command.args(options.split_whitespace()).stdout(Stdio::null()).stderr(log).spawn().unwrap())
}

pub fn kubeconfig(server: &str, authority: Option<&str>, token: &str) -> String {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "loom",
        "clusters": [{"name": "loom", "cluster": {"server": server, "certificate-authority": authority}}],
        "users": [{"name": "loom", "user": {"token": token}}],
        "contexts": [{"name": "loom", "context": {"cluster": "loom", "user": "loom"}}],
    })
    .to_string()
}

impl ControlPlane {
    pub fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let (folder, ports) = (Scratch::new(), listeners.map(|it| it.local_addr().unwrap().port()));
        for name in ["server", "other"] {
            let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
            folder.write(&format!("{name}.crt"), made.cert.pem());
            folder.write(&format!("{name}.key"), made.signing_key.serialize_pem());
        }
        folder.write("tokens.csv", "token-of-admin,admin,1,system:masters\ntoken-of-reader,reader,2\n");
        folder.write("policy.json", POLICY);
        let server = format!("https://127.0.0.1:{}", ports[0]);
        for (user, authority) in
            [("admin", "server"), ("reader", "server"), ("expired", "server"), ("stranger", "other")]
        {
            folder.write(user, kubeconfig(&server, Some(&format!("{authority}.crt")), &format!("token-of-{user}")));
        }
        let [clients, peers] = [ports[1], ports[2]].map(|port| format!("http://127.0.0.1:{port}"));
        let urls =
            format!("--listen-client-urls={clients} --advertise-client-urls={clients} --listen-peer-urls={peers}");
        let etcd = start(&folder, "etcd", &format!("--data-dir=etcd --unsafe-no-fsync {urls}"));
        let mut this = Self { api_server: None, _etcd: etcd, ports, folder };
        this.start_api_server();
        this
    }

    pub fn start_api_server(&mut self) {
        let [port, etcd, _] = self.ports;
        let options = format!(
            "--etcd-servers=http://127.0.0.1:{etcd} --bind-address=127.0.0.1 --secure-port={port}
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=198.51.100.0/24
             --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv
             --authorization-mode=RBAC --service-account-issuer=https://127.0.0.1 --service-account-key-file=other.crt
             --service-account-signing-key-file=other.key --audit-policy-file=policy.json --audit-log-path=audit.log"
        );
        self.api_server = Some(start(&self.folder, "kube-apiserver", &options));
        eventually("the API server", || {
            let has_ended = self.api_server.as_mut().is_some_and(|server| server.0.try_wait().unwrap().is_some());
            assert!(!has_ended, "{}", self.folder.read("kube-apiserver.log"));
            self.try_kubectl("get --raw=/readyz").is_ok()
        });
    }

    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path(name).display().to_string()
    }

    fn try_kubectl(&self, words: &str) -> Result<(), String> {
        let mut command = self.folder.command(&program("kubectl"));
        let output = command.args(["--kubeconfig=admin", "--cache-dir=cache"]).args(words.split(' ')).output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into_owned())
    }

    /// `words` are split at spaces.
    pub fn kubectl(&self, words: &str) {
        self.try_kubectl(words).unwrap();
    }

    /// Their made-up times are moved into the past.
    pub fn create(&self, objects: &[Value]) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
        self.folder.write("objects.json", list.replace("2031-", "2021-"));
        self.kubectl("create --validate=false --filename=objects.json");
    }

    /// The requests that `reader` has made.
    pub fn audit(&self) -> Vec<Value> {
        self.folder.read("audit.log").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
