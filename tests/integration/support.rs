//! Running the binary in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_machline");

/// A loopback port on which nothing listens, so that no test can reach the real storage.
pub const NO_STORAGE: &str = "127.0.0.1:9";

pub struct Scratch {
    folder: tempfile::TempDir,
    pub storage: String,
}

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Scratch {
    pub fn new() -> Self {
        let this = Self { folder: tempfile::tempdir().unwrap(), storage: NO_STORAGE.to_owned() };
        fs::create_dir(this.path("tmp")).unwrap();
        this
    }

    /// With the scenario written to a folder of its name.
    pub fn with_demo(name: &str) -> Self {
        let this = Self::new();
        this.demo(name);
        this
    }

    pub fn demo(&self, name: &str) {
        self.run(&format!("demo {name} --write {name}")).exits(0);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file below `folder`, by its relative path, in order.
    pub fn files(&self, folder: &str) -> Vec<(String, Vec<u8>)> {
        fn walk(top: &Path, folder: &Path, files: &mut Vec<(String, Vec<u8>)>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    walk(top, &path, files);
                } else {
                    files.push((
                        path.strip_prefix(top).unwrap().to_str().unwrap().replace('\\', "/"),
                        fs::read(&path).unwrap(),
                    ));
                }
            }
        }
        let mut files = Vec::new();
        walk(&self.path(folder), &self.path(folder), &mut files);
        files.sort();
        files
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("TMPDIR", self.path("tmp")).env("XDG_STATE_HOME", self.path("state"));
        command.env("XDG_CACHE_HOME", self.path("cache")).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
        command.env("STORAGE_EMULATOR_HOST", &self.storage);
        command
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, b"")
    }

    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Run {
        self.finish(self.command(BINARY).args(arguments.split(' ')), input)
    }

    /// Also checks that nothing is left in the temporary directory.
    pub fn finish(&self, command: &mut Command, input: &[u8]) -> Run {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0);
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code(), out, err }
    }

    /// What must be the same for every form of one cluster: states, milestones to the second, and findings.
    pub fn conclusions(&self, paths: &str) -> Vec<String> {
        let (machines, diagnosis) = (
            self.run(&format!("machines --format json {paths}")),
            self.run(&format!("diagnose --format json {paths}")),
        );
        assert_eq!(machines.err, "", "{paths}");
        let mut lines = Vec::new();
        for machine in list(&machines.json()["machines"]) {
            lines.push(format!("{} {}", machine["name"], machine["state"]));
            let milestones = machine["milestones"].as_object().unwrap().iter();
            lines.extend(
                milestones.map(|(name, moment)| format!("{} {name} {}", machine["name"], &text(&moment["time"])[..19])),
            );
        }
        let fields = |finding: &Value| {
            ["kind", "cause", "stage", "severity", "certain", "machines"].map(|key| finding[key].to_string()).join(" ")
        };
        lines.extend(list(&diagnosis.json()["findings"]).iter().map(fields));
        lines
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.err);
        self
    }

    /// Checks stderr.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.err.contains(words), "no '{words}' in: {}", self.err);
        self
    }

    #[track_caller]
    pub fn prints(&self, words: &str) -> &Self {
        assert!(self.out.contains(words), "no '{words}' in: {}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}", self.err))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.exits(0).out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A controller's line at 10:00 and `second`.
pub fn log_line(second: u32, message: &str) -> String {
    format!("2031-03-04T10:00:{second:02}Z I0304 10:00:{second:02}.000000 1 controller.go:1] {message}\n")
}

#[track_caller]
pub fn assert_same(actual: &[String], expected: &[String], what: &str) {
    let only = |these: &[String], those: &[String]| {
        these.iter().filter(|line| !those.contains(line)).cloned().collect::<Vec<_>>()
    };
    assert!(actual == expected, "{what}: gained {:#?}, lost {:#?}", only(actual, expected), only(expected, actual));
}

/// Waits for another process. The limit only keeps a failing test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !is_so() {
        assert!(began.elapsed().as_secs() < 120, "{what} did not come");
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}
