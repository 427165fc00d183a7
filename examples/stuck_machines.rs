//! Prints each machine that is not Ready, why, and the key events of its life.
//!
//! ```sh
//! cargo run -- demo --write /tmp/demo
//! cargo run --example stuck_machines -- /tmp/demo
//! ```

use machline::{Cluster, Error, Query, Scope, State, Via};

fn main() -> Result<(), Error> {
    let cluster = Cluster::open(std::env::args_os().skip(1))?;
    let (platform, version) = (cluster.platform().unwrap_or("unknown"), cluster.version().unwrap_or("unknown"));
    println!("{platform} {version}, as of {}", cluster.gathered_at());
    for problem in cluster.problems() {
        eprintln!("not read: {problem}");
    }

    for machine in cluster.machines().iter().filter(|machine| machine.state != State::Ready) {
        println!("\n{} is {}", machine.name, machine.state);
        for finding in cluster.findings().iter().filter(|finding| finding.machines.contains(&machine.name)) {
            println!("  {}: {}", finding.severity, finding.summary);
        }
        for entry in cluster.timeline(&Query::default().machine(&machine.name).scope(Scope::Key))? {
            let guessed = entry.machines.iter().any(|link| link.via == Via::Timing);
            println!("  {} {}{}", entry.time, entry.message, if guessed { " (inferred)" } else { "" });
        }
    }
    Ok(())
}
