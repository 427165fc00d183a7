//! TLS and proxies, with servers on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::support::{BINARY, Run, Scratch};

struct Server {
    address: SocketAddr,
    connections: Arc<AtomicUsize>,
}

fn serve(handle: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server { address: listener.local_addr().unwrap(), connections: Arc::default() };
    let connections = Arc::clone(&server.connections);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            connections.fetch_add(1, SeqCst);
            // A client that refuses the certificate hangs up.
            let _ = handle(stream);
        }
    });
    server
}

fn skip_request(stream: impl Read) {
    BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
}

/// Its certificate is written to `ca.pem`, and an unrelated one to `other.pem`.
#[allow(deprecated, reason = "ring is the provider that the program has")]
fn tls_server(scratch: &Scratch) -> Server {
    let make = |name: &str| {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        scratch.write(name, made.cert.pem());
        made
    };
    make("other.pem");
    let own = make("ca.pem");
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap());
    serve(move |stream| {
        let mut tls = rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::clone(&config)).unwrap(), stream);
        skip_request(&mut tls);
        tls.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 6\r\n\r\nhello\n")?;
        tls.flush()
    })
}

/// Whatever is asked for, it leads to `target`.
fn proxy(target: SocketAddr, greet: fn(&mut TcpStream) -> io::Result<()>) -> Server {
    serve(move |mut client| {
        greet(&mut client)?;
        let mut server = TcpStream::connect(target)?;
        let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || io::copy(&mut from_client, &mut to_server));
        io::copy(&mut server, &mut client).map(drop)
    })
}

fn greet_as_http(client: &mut TcpStream) -> io::Result<()> {
    skip_request(&mut *client);
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")
}

fn greet_as_socks(client: &mut TcpStream) -> io::Result<()> {
    let mut hello = [0; 2];
    client.read_exact(&mut hello)?;
    client.read_exact(&mut vec![0; hello[1].into()])?;
    client.write_all(&[5, 0])?;
    // A request for an IPv4 address.
    client.read_exact(&mut [0; 10])?;
    client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])
}

fn fetch(scratch: &Scratch, server: &Server, variables: &[(&str, &str)]) -> Run {
    let mut command = scratch.command(BINARY);
    for name in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_DIR"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.env("SSL_CERT_FILE", "ca.pem").envs(variables.iter().copied());
    scratch.finish(command.args(["fetch", &format!("https://{}/a.log", server.address), "-o", "got"]), b"")
}

#[test]
fn an_untrusted_certificate_is_not_retried_and_the_way_to_trust_it_is_named() {
    let scratch = Scratch::new();
    let server = tls_server(&scratch);
    fetch(&scratch, &server, &[("SSL_CERT_FILE", "other.pem")]).exits(2).says("SSL_CERT_FILE");
    assert_eq!(server.connections.load(SeqCst), 1);
    fetch(&scratch, &server, &[]).exits(0);
    assert_eq!(scratch.read("got/a.log"), "hello\n");
}

#[test]
fn a_proxy_is_used_unless_the_address_is_excepted() {
    for (name, scheme, greet) in
        [("HTTPS_PROXY", "http", greet_as_http as fn(&mut _) -> _), ("ALL_PROXY", "socks5", greet_as_socks)]
    {
        let scratch = Scratch::new();
        let server = tls_server(&scratch);
        let proxy = proxy(server.address, greet);
        let address = format!("{scheme}://{}", proxy.address);
        for no_proxy in ["a.example", "a.example, 127.0.0.1", "127.0.0.0/8"] {
            assert!(
                !fetch(&scratch, &server, &[(name, &address), ("NO_PROXY", no_proxy)]).exits(0).err.contains("warning")
            );
            assert_eq!(proxy.connections.load(SeqCst), 1, "{name} {no_proxy}");
        }
    }
}
