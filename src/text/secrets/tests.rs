//! Every secret here is made up.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;

/// `§` stands for the secret.
const PLACES: &[&str] = &[
    r#"user: "kubeadmin", and password: "§""#,
    r#"level=info msg="password: \"§\" was set""#,
    "vcenter password:\t§",
    "AWS_SECRET_ACCESS_KEY  =  §",
    "DB_PASS=§ DB_USER=app",
    r#"config: "bindPassword: |\n  §\nbindDN: x""#,
    r#"Password: (string) (len=14) "§","#,
    r#"Header{"X-Api-Key":[]string{"§"}}"#,
    r#"- "password": string("§"),"#,
    r"- name: BIND_PASSWORD\n  value: §\n- name: HOST",
    r#"~ admin_password = "§" -> "§""#,
    "iscsiadm -n node.session.auth.password -v §",
    "GET /object?temp_url_sig=§&expires=1",
    "get(url, auth=('root', '§'))",
    "POST /buildconfigs/web/webhooks/§/generic 200",
    "rbd map --id csi --key=§",
    r#"{"clientSecret": "§", "tenantId": "t"}"#,
    r#"{\\\"auths\\\":{\\\"r.example\\\":{\\\"auth\\\":\\\"§\\\"}}}"#,
    "{&quot;auth&quot;:&quot;§&quot;}",
    r#"{\u0022password\u0022:\u0022§\u0022}"#,
    "{User:admin Password:§ Insecure:true}",
    "'ipmi_password': '§', 'ipmi_port': 623",
    "<sso:Password xsi:type=\"t\">§</sso:Password>",
    "<token>§</token>",
    "- name: OS_PASSWORD\n  value: §\n- name: OS_REGION",
    "EnvVar{Name:API_TOKEN,Value:§,ValueFrom:nil,}",
    "passphrase: |\n  §\nkind: x",
    "login with password '§' failed",
    "oc login --token=§ --server=https://api.example",
    "az login --service-principal -u app -p § --tenant t",
    "['ipmitool', '-U', 'root', '-P', '§', 'power', 'status']",
    "curl -sk --user root:§ https://bmc.example/redfish/v1",
    "skopeo copy --src-creds=§ docker://r.example/a dir:b",
    "installer --api-key § --verbose",
    "GET /disk.vhd?sp=r&sig=§&se=2031",
    r"https://s.example/disk.vhd?sp=r\u0026sig=§\u0026se=2031",
    "https://s3.example/a?X-Amz-Signature=§&X-Amz-Expires=60",
    "AccountName=a;AccountKey=§;EndpointSuffix=example",
    "map[Accept:[*/*] Authorization:[Basic §] X-Auth-Token:[§]]",
    r#""X-Subject-Token":["§"]"#,
    "-H 'authorization: token §'",
    "sent Bearer § twice",
    "Set-Cookie: vmware_soap_session=§",
    "proxyconnect to http://joe:§@proxy.example:3128 failed",
    "https://administrator@vsphere.example:§@vcenter.example/sdk",
    "HTTPS_PROXY=joe:§@proxy.example:3128",
    r#"bad proxy: parse "http://joe:§": invalid port ":§" after host"#,
    r#"msg="parse \"http://joe:§\": invalid port \":§\" after host""#,
    r#"parse \\\"http://joe:§\\\": invalid port \\\":§\\\" after host"#,
    "mirror --registry-user robot:§ --insecure",
    "sshPassword: §",
    "sshpass -p § ssh core@host.example",
    "login sha256~§ ok",
    "aescbc: keys: secret: §",
    "{u'bmc_password': u'§', u'port': 623}",
    "{b'token': b'§'}",
    r#"row,"{""clientSecret"":""§""}",next"#,
    "*Token:* §",
    "**API key**: `§`",
    "| admin password | § |",
    "Password for user joe: §",
    "the root password is §",
    "machine bmc.example login root password §",
    "config set storage_account_key §",
    "('password', '§')",
    "<key>password</key><string>§</string>",
    r#"<property name="db.password" value="§"/>"#,
    r#"[{"name":"Proxy-Authorization","value":"Basic §"}]"#,
    r#"Cookie: sid="§"; Path=/"#,
    "VC_URL=joe:§@vcenter.example/sdk",
    "dialling app:§@db.example:5432",
    "fence_redfish -a 192.0.2.1 -l root -p § -o off",
    "mysql -u root -p§ app",
    "printf '%s' § | skopeo login --password-stdin r.example",
    "htpasswd -c -B -b users joe §",
    "openssl rsa -passin pass:§ -in a.key",
    "JWT_SECRET=§",
    "subscription-manager register --activationkey=§",
];

const TALK: &[&str] = &[
    r#"cannot fetch token: Post "https://o.example/token": EOF"#,
    "Invalid client secret is provided",
    "r.example/os@sha256:0a1b",
    "docker://r.example:5000/os@sha256:0a1b and docker://r.example:5000@sha256:0a1b",
    "https://[2001:db8::1]:6443/users/joe@example.com",
    "https://api.example:6443/apis?user=joe@example.com",
    "useradd: cannot lock /etc/passwd: try again later",
    "reading the password: unexpected end of JSON input",
    "could not get a token: x509: certificate signed by unknown authority",
    "error getting token: 401 Unauthorized",
    "bad user name or password: InvalidLogin",
    "login failed with this password: vim.fault.NoPermission",
    "client_secret: required",
    r#"secret="openshift-machine-api/worker-user-data" userDataSecret: worker-user-data-managed"#,
    "pullSecret: absent",
    r#"parse "https://api.example:${PORT}": invalid port ":${PORT}" after host"#,
    r#"object-"logs"/"shipper-creds": failed to list *v1.Secret: Get "https://api.example": EOF"#,
    r#"Name:"cloud-ro-creds", UID:"00000000-0000-4000-8000-000000000001""#,
    "ClusterOperator cloud-credential: Degraded=True",
    "AutomountServiceAccountToken:*false,Tolerations:[]",
    "password=**** token=<nil> apiKey=${API_KEY} Password:, PWD=/var/home/core",
    "flag --password is deprecated, and --token-file /run/token is not",
    "NextToken=AAEAAbcdEFGH1234 clientToken: 3F2a9Bc81d2E4f5A",
    "cookie=0x1f2e3d4c, table=0",
    r#"{"name":"DB_PASSWORD","valueFrom":{"secretKeyRef":{"name":"db"}}}"#,
    "pulling registry.example/ops/vault-token:v1.2.3",
    "no access to arn:aws:secretsmanager:us-east-1:111122223333:secret:shop-Ab3xYz",
    "--extra-allowed-user=system:serviceaccount:shop:deployer",
    r#"Trace[12]: "List" name:object-"shop"/"deployer-token" (04-Mar-2031 10:00:00.000)"#,
    "the bearer token has expired; Bearer realm=registry",
    "--- PASS: TestUpgrade (1.20s)",
    "tolerations key=node.kubernetes.io/not-ready",
    "-----BEGIN CERTIFICATE-----\nTUlJQ2VydGlmaWNhdGVPZk5vYm9keTEyMzQ1Njc4OTA=\n-----END CERTIFICATE-----",
    "tls: failed to find any PEM data in private key input",
];

const PULL_SECRET: &str = r#"{"auths":{"registry.example":{"auth":"cm9ib3Q6bWFkZS11cA==","email":"a@example.com"}}}"#;

fn mask(text: &str) -> String {
    Secrets::Masked.mask(text).into_owned()
}

fn percent(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[test]
fn only_the_secret_is_hidden() {
    let masked = PLACES.iter().map(|place| (mask(&place.replace('§', "zQ7xK2mVw9LpR4tYb6Nc")), place));
    let wrong: Vec<_> = masked.filter(|(masked, place)| *masked != place.replace('§', MASK)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_password_may_be_anything() {
    for password in
        ["swordfish", "hunter2", "a&b#c", "p@ss/w0rd", "Ünï-cödé", "4f!x;y,z", "{Xk3pq9zL", "123#abc", "Failsafe9"]
    {
        for place in ["password=§", "Password: §", r#""password":"§""#, "http://joe:§@proxy.example", "oc login -p §"]
        {
            assert_eq!(mask(&place.replace('§', password)), place.replace('§', MASK));
        }
    }
    assert_eq!(mask("password: Green Tea Kettle\nuser: joe"), "password: [masked]\nuser: joe");
    assert_eq!(mask("password: swordfish was wrong"), "password: [masked] was wrong");
    assert_eq!(mask(r#"password: "two \" words" and more"#), r#"password: "[masked]" and more"#);
}

#[test]
fn talk_about_secrets_is_left_whole() {
    let changed: Vec<String> = TALK.iter().map(|text| mask(text)).filter(|text| text.contains(MASK)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_pull_secret_is_hidden_in_any_encoding() {
    let ignition = format!(r#"{{"source":"data:,{}"}}"#, percent(PULL_SECRET));
    for encoded in [STANDARD.encode(PULL_SECRET), URL_SAFE.encode(PULL_SECRET), STANDARD.encode(&ignition)] {
        assert_eq!(mask(&format!("data: {encoded} was refused")), "data: [masked] was refused");
        assert_eq!(mask(&format!(r"a\n{encoded}")), r"a\[masked]");
    }
    let encoded = STANDARD.encode(PULL_SECRET);
    assert_eq!(mask(&format!("{}\n  {}\ndone", &encoded[..76], &encoded[76..])), "[masked]\ndone");
    assert_eq!(mask(&percent(PULL_SECRET)), percent(PULL_SECRET).replace("cm9ib3Q6bWFkZS11cA%3D%3D", MASK));
    assert!(!mask(&percent(&percent(PULL_SECRET))).contains("cm9ib3Q"));
    let harmless = STANDARD.encode(r#"{"ignition":{"version":"3.2.0"},"storage":{"files":[]}}"#);
    assert_eq!(mask(&harmless), harmless);
}

#[test]
fn keys_and_tokens_are_known_by_their_form() {
    assert_eq!(mask("got eyJhbGciOiJub25l.eyJtYWRlIjoidXAi.c2ln!"), "got [masked]!");
    let key = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- x";
    assert_eq!(mask(key), "-----BEGIN EC PRIVATE KEY-----[masked] x");
    assert_eq!(mask(&key[..34]), "-----BEGIN EC PRIVATE KEY-----[masked]");
    assert_eq!(mask(&key[31..]), "[masked]-----END EC PRIVATE KEY----- x");
    assert_eq!(mask(&STANDARD.encode(key)), MASK);
}

#[test]
fn a_dump_is_hidden_whole() {
    let opening = "mismatch for file \"/var/lib/kubelet/config.json\" (-want +got):\n  ";
    assert_eq!(mask(&format!("{opening}bytes.Join({{\n- \t\"bWFkZS11cA\",\n}}, \"\")")), format!("{opening}{MASK}"));
    let other = opening.replace("kubelet/config.json", "motd") + "hello";
    assert_eq!(mask(&other), other);
    for object in [r#"{"data":{§},"kind":"Secret"}"#, "kind: Secret\nstringData:\n  §\ntype: Opaque"] {
        assert_eq!(mask(&object.replace('§', "a: bWFkZS11cA==")), object.replace('§', MASK));
    }
}

#[test]
fn a_name_is_found_wherever_it_stands_in_a_long_line() {
    for padding in (0..1000).map(|length| "-".repeat(length)) {
        assert_eq!(
            mask(&format!("{padding} password = x1 {padding}")),
            format!("{padding} password = {MASK} {padding}")
        );
    }
}

#[test]
fn a_kubeadmin_password_is_known_by_its_shape() {
    assert_eq!(mask("log in with aB3xZ-9kLmQ-Tt7Yw-p2RsV."), "log in with [masked].");
}

fn pieces() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        prop::sample::select(PLACES).prop_map(|place| place.replace('§', "é7Q")),
        prop::sample::select(TALK).prop_map(str::to_owned),
        r#"[ %é"'\\:=@<>\[\n2Ca-]{0,6}"#,
    ];
    let cut = (piece, 0..40_usize, 0..90_usize)
        .prop_map(|(piece, skipped, kept)| piece.chars().skip(skipped % 20).take(kept).collect::<String>());
    prop::collection::vec(cut, 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_random_secret_is_hidden_wherever_it_stands(
        place in prop::sample::select(PLACES),
        secret in "[A-Z][0-9][a-z][A-Za-z0-9]{17,60}",
        before in prop::sample::select(TALK),
    ) {
        let text = format!("{before}\n{}", place.replace('§', &secret));
        for text in [percent(&text), text] {
            prop_assert!(!mask(&text).contains(&secret[3..]), "{}", mask(&text));
        }
    }

    #[test]
    fn what_is_masked_was_foreseen_from_its_opening(text in pieces()) {
        prop_assert!(mask(&text) == text || Secrets::Masked.may_begin_in(&text));
    }
}
