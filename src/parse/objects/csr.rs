//! Certificate signing requests. A client CSR names its node only inside the PKCS#10 request.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use x509_cert::der::Decode;
use x509_cert::der::asn1::ObjectIdentifier;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::request::CertReq;

use super::object::Composer;
use crate::model::{FactKind, Statement};
use crate::parse::document::Value;
use crate::text::one_line;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ALT_NAMES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.17");
const BOOTSTRAP_USER: &str = ":node-bootstrapper";
const NODE_USER: &str = "system:node:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CsrKind {
    Client,
    Serving,
}

impl CsrKind {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Serving => "serving",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Csr {
    /// `None` for a CSR that is not a kubelet's.
    pub(crate) kind: Option<CsrKind>,
    pub(crate) node: Option<String>,
    /// The Node itself asked, not the bootstrap account: for a client CSR, a renewal.
    pub(crate) from_node: bool,
    pub(crate) alt_names: BTreeSet<String>,
    pub(crate) is_issued: bool,
}

#[derive(Default)]
struct Request {
    common_name: String,
    alt_names: BTreeSet<String>,
}

fn decode_request(field: &str) -> Result<Request, String> {
    let unwrapped = |text: &str| {
        STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).map_err(|error| error.to_string())
    };
    let pem = String::from_utf8_lossy(&unwrapped(field)?).into_owned();
    // By hand, because strict PEM readers refuse lines that are not 64 characters long.
    let der = unwrapped(pem.split("-----").nth(2).ok_or("it is not PEM")?)?;
    let info = CertReq::from_der(&der).map_err(|error| error.to_string())?.info;
    // The raw value, because a long node name is past the 64 characters that X.509 allows.
    let common_name = info
        .subject
        .iter()
        .find(|part| part.oid == COMMON_NAME)
        .map(|part| String::from_utf8_lossy(part.value.value()));
    let extensions = info
        .attributes
        .iter()
        .flat_map(|attribute| attribute.values.iter())
        .filter_map(|value| value.decode_as::<Vec<Extension>>().ok());
    let alt_names = extensions
        .flatten()
        .filter(|extension| extension.extn_id == ALT_NAMES)
        .filter_map(|extension| SubjectAltName::from_der(extension.extn_value.as_bytes()).ok())
        .flat_map(|names| names.0)
        .filter_map(|name| match name {
            GeneralName::DnsName(name) => Some(one_line(name.as_str())),
            GeneralName::IpAddress(octets) => {
                let octets = octets.as_bytes();
                let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
                v4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from)).ok().map(|ip| ip.to_string())
            }
            _ => None,
        });
    Ok(Request { common_name: common_name.unwrap_or_default().into_owned(), alt_names: alt_names.collect() })
}

pub(super) fn parse(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Csr {
    let spec = object.get("spec");
    let user = spec.get("username").str();
    let request = match spec.get("request").text() {
        Some(encoded) => decode_request(encoded).unwrap_or_else(|cause| {
            composer.flaws.push(format!("the request inside CSR {name} cannot be decoded: {cause}"));
            Request::default()
        }),
        // A description spells the request out. A table or an Insights archive has nothing of it.
        None => Request {
            common_name: spec.get("commonName").str().to_owned(),
            alt_names: spec.get("altNames").items().iter().filter_map(Value::owned).collect(),
        },
    };
    let node = request.common_name.strip_prefix(NODE_USER).or_else(|| user.strip_prefix(NODE_USER)).map(one_line);
    let used_for = |usage: &str| node.is_some() && spec.get("usages").items().iter().any(|each| each.str() == usage);
    let kind = match spec.get("signerName").str() {
        "kubernetes.io/kube-apiserver-client-kubelet" => Some(CsrKind::Client),
        "kubernetes.io/kubelet-serving" => Some(CsrKind::Serving),
        "" | "kubernetes.io/legacy-unknown" if used_for("server auth") => Some(CsrKind::Serving),
        "" | "kubernetes.io/legacy-unknown" if used_for("client auth") => Some(CsrKind::Client),
        "" if user.ends_with(BOOTSTRAP_USER) => Some(CsrKind::Client),
        "" if node.is_some() && spec.get("usages").is_null() => Some(CsrKind::Serving),
        _ => None,
    };
    let subject = match kind {
        Some(CsrKind::Client) => format!("Client CSR {name}"),
        Some(CsrKind::Serving) => format!("Serving CSR {name}"),
        None => format!("CSR {name}"),
    };
    let says = |kind| Statement::new(kind).csr(name);
    let whom = node.as_ref().map_or_else(|| format!("by {user}"), |node| format!("for {node}"));
    if let Some(entry) = composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created {whom}")) {
        entry.says(says(FactKind::CsrCreated));
    }
    for condition in object.at("status.conditions").items() {
        let (verb, kind) = match condition.get("type").str() {
            _ if condition.get("status").str().eq_ignore_ascii_case("false") => continue,
            "Approved" => ("approved", FactKind::CsrApprovedCondition),
            "Denied" => ("denied", FactKind::CsrDeniedCondition),
            "Failed" => ("failed", FactKind::CsrDeniedCondition),
            _ => continue,
        };
        let reason = condition.get("reason").text();
        let message = format!("{subject} {verb}{}", reason.map(|reason| format!(" ({reason})")).unwrap_or_default());
        let stated =
            Some(condition.any(&["lastUpdateTime", "lastTransitionTime"])).filter(|time| time.time().is_some());
        if let Some(entry) = composer.at(stated.unwrap_or(object.at("metadata.creationTimestamp")), &message) {
            entry.warn_if(verb != "approved").says(says(kind).detail(condition.any(&["message", "reason"]).text()));
        }
    }
    Csr {
        is_issued: object.at("status.certificate").text().is_some(),
        kind,
        node,
        from_node: user.starts_with(NODE_USER),
        alt_names: request.alt_names,
    }
}
