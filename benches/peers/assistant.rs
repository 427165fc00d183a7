//! `machline mcp`, timed from a question to its answer once the bundle is open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::Sample;
use crate::measure::{BINARY, Outcome, in_turns, print_ratio};

pub fn measure(large: &Sample) -> Outcome<()> {
    let mut server =
        Command::new(BINARY).arg("mcp").arg(&large.path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut questions, answers) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let mut answers = BufReader::new(answers).lines();
    let mut ask = |method: &str, params: Value| -> Outcome<_> {
        let start = Instant::now();
        writeln!(questions, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let answer: Value = serde_json::from_str(&answers.next().ok_or("the server has ended")??)?;
        if answer["result"].is_null() || answer["result"]["isError"] == true {
            return Err(answer.to_string().into());
        }
        Ok(start.elapsed())
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "peers", "version": "1"}}),
    )?;
    let question = json!({"name": "timeline", "arguments": {"machine": large.identities[0], "scope": "all"}});
    let ripgrep = large.ripgrep_for_machine();
    let times = in_turns(9, || Ok((ask("tools/call", question.clone())?, ripgrep.run_if_installed()?)))?;
    print_ratio("one machine's timeline by MCP", "s", &ripgrep, times);
    drop(questions);
    server.wait()?;
    Ok(())
}
