//! The command line's grammar. Help, completions and the man page all come from it.

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::bundle::{Limit, Limits};
use crate::follow::TemporaryRecording;
use crate::load::Shift;
use crate::patterns::PatternOrder;
use crate::report::{diagnosis, diff, objects, patterns, timeline, triage};
use crate::time::Zone;
use crate::vocab::{Level, Scope, Severity, Source};

const EXAMPLES: &str = "\
Examples:
  machline demo                                     try the explorer on a made-up cluster
  machline must-gather.tar.gz cloudtrail.json       explore a real one
  machline --live                                   watch the cluster that you are logged in to
  machline diagnose must-gather/                    say what is wrong, and exit 1 if something is
  machline diagnose must-gather/ -m x7k2p --around 14:00
  machline timeline must-gather/ -m x7k2p --scope key --format markdown
  oc logs POD -c machine-controller | machline timeline - --year 2025
  machline diff yesterday/ today/                   say what changed
  machline objects must-gather/ --kind pods --on x7k2p
  machline triage ci-runs/*                         group many clusters by symptom
  machline diagnose URL                             download what matters of a CI run, and judge it

Exit status: 0; 1 when diagnose or triage finds an error; 2 for a wrong call or when nothing could be read.";

/// Offers a vocabulary's spellings without making clap part of its public interface.
macro_rules! one_of {
    ($vocabulary:ty) => {
        PossibleValuesParser::new(<$vocabulary>::ALL.iter().map(|word| word.as_str()))
            .try_map(|word| <$vocabulary>::from_word(&word).ok_or("unknown value"))
    };
}

/// Find out why an OpenShift machine never became a node, came up slowly, or would not go away
///
/// Merges controller logs, ignition requests, CSRs and cloud records from a must-gather into one
/// timeline. Without a command it opens the explorer, or prints the timeline if stdout is not a terminal.
#[derive(Parser)]
#[command(name = "machline", version, after_help = EXAMPLES, max_term_width = 110)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) input: InputArgs,
    #[command(flatten)]
    pub(super) view: ViewArgs,
    /// Go on as files, standard input or the cluster grow
    #[arg(long)]
    pub(super) follow: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Open the explorer on a built-in, made-up scenario
    Demo {
        /// Which scenario; see --list
        name: Option<String>,
        /// List the scenarios
        #[arg(long, conflicts_with_all = ["name", "write"])]
        list: bool,
        /// Save the scenario as ordinary bundle files
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        write: Option<PathBuf>,
        #[command(flatten)]
        common: CommonArgs,
        #[command(flatten)]
        view: ViewArgs,
    },
    /// Print the merged timeline
    Timeline {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        filter: FilterArgs,
        #[command(flatten)]
        tail: TailArgs,
        /// Go on as files, standard input or the cluster grow
        #[arg(long)]
        follow: bool,
        /// Output format
        #[arg(long, default_value = "text")]
        format: timeline::Format,
    },
    /// Group messages by template, most frequent first
    Patterns {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        which: PatternArgs,
        /// Output format
        #[arg(long, default_value = "text")]
        format: patterns::Format,
    },
    /// List the machines, with states and stage durations
    Machines {
        #[command(flatten)]
        about: AboutArgs,
        /// Output format
        #[arg(long, default_value = "text")]
        format: TextOrJson,
    },
    /// Say whether the cluster is well, and what went wrong, with evidence and next steps
    Diagnose {
        #[command(flatten)]
        about: AboutArgs,
        /// Output format
        #[arg(long, default_value = "text")]
        format: diagnosis::Format,
        /// Every finding in full, with all its evidence
        #[arg(short, long)]
        verbose: bool,
        /// What gives exit status 1
        #[arg(long, default_value = "error")]
        fail_on: FailOn,
    },
    /// Say what changed between two gathers of a cluster, or between a good run and a bad one
    #[command(override_usage = "machline diff [OPTIONS] BEFORE AFTER\n       machline diff [OPTIONS] BEFORE --live")]
    #[command(mut_arg("paths", |paths| paths.help("BEFORE and AFTER: each a directory, an archive, a file, a URL or -")))]
    #[command(mut_arg("live", |live| live.help("Take the cluster of the current kubeconfig for AFTER")))]
    Diff {
        #[command(flatten)]
        input: InputArgs,
        /// Whose messages to compare
        #[arg(long, default_value = "lifecycle", value_parser = one_of!(Scope))]
        scope: Scope,
        /// Output format
        #[arg(long, default_value = "text")]
        format: diff::Format,
        /// Every difference, and not only the first of each sort
        #[arg(short, long)]
        verbose: bool,
    },
    /// List or print objects of any kind, except Secrets and ConfigMaps
    Objects {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        which: ObjectArgs,
        /// Output format
        #[arg(long, default_value = "text")]
        format: objects::Format,
    },
    /// Answer an assistant's questions, as a Model Context Protocol server on stdin and stdout
    #[command(mut_arg("show_secrets", |flag| flag.hide(true)))]
    Mcp {
        #[command(flatten)]
        input: InputArgs,
    },
    /// List what was read, its time span, and what was not read and why
    Sources {
        #[command(flatten)]
        input: InputArgs,
        /// Count only the entries of this scope
        #[arg(long, default_value = "all", value_parser = one_of!(Scope))]
        scope: Scope,
        /// Output format
        #[arg(long, default_value = "text")]
        format: TextOrJson,
    },
    /// Write one self-contained HTML page
    Report {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        filter: FilterArgs,
        /// The page to write, or - for stdout
        #[arg(short, long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
        output: PathBuf,
        /// Replace a file that is not an earlier report
        #[arg(long)]
        force: bool,
    },
    /// Group many clusters by symptom; each PATH is a separate cluster
    Triage {
        /// A cluster in any form, or the output of `diagnose --format json`; - reads paths from stdin
        #[arg(value_name = "PATH", required_unless_present = "paths_from", value_hint = ValueHint::AnyPath)]
        paths: Vec<PathBuf>,
        /// Read more paths, one a line, from a file or - for stdin
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        paths_from: Option<PathBuf>,
        /// For a job's URL: how many of its finished runs to take
        #[arg(long, value_name = "N", default_value = "10")]
        last: NonZeroUsize,
        #[command(flatten)]
        common: CommonArgs,
        /// Output format
        #[arg(long, default_value = "text")]
        format: triage::Format,
        /// What gives exit status 1
        #[arg(long, default_value = "error")]
        fail_on: FailOn,
    },
    /// Download a CI run, a job's last runs or an archive, and print the folders
    Fetch {
        /// A Prow, gcsweb, storage or gs:// address, or a link to an archive
        #[arg(value_hint = ValueHint::Url)]
        url: String,
        /// Where to put it [default: the cache]
        #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        output: Option<PathBuf>,
        /// Replace a file of the same name that is not an earlier download of this address
        #[arg(long, requires = "output")]
        force: bool,
        /// For a job's URL: how many of its finished runs to take, each into a folder named by its id
        #[arg(long, value_name = "N", default_value = "1")]
        last: NonZeroUsize,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// Save what --live reads, as a folder that every command opens
    Collect {
        /// A new or empty folder
        #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        output: PathBuf,
        /// Go on recording until Ctrl-C
        #[arg(long)]
        watch: bool,
        /// Change the limit on its size, as in recording=4G
        #[arg(long, value_name = "NAME=NUMBER", value_parser = Limits::parse_setting)]
        limit: Vec<(Limit, u64)>,
        #[command(flatten)]
        cluster: ClusterArgs,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum TextOrJson {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum FailOn {
    Error,
    Warning,
}

impl FailOn {
    pub(super) fn severity(self) -> Severity {
        match self {
            Self::Error => Severity::Error,
            Self::Warning => Severity::Warning,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Color {
    Auto,
    Always,
    Never,
}

#[derive(Args)]
#[command(group = ArgGroup::new("of-cluster").args(["kubeconfig", "context"]).multiple(true).requires("live"))]
pub(super) struct InputArgs {
    /// A directory, an archive, a single file, a CI run's URL, or - for stdin; all describe one cluster
    #[arg(value_name = "PATH", required_unless_present = "live", value_hint = ValueHint::AnyPath)]
    pub(super) paths: Vec<PathBuf>,
    /// Read the cluster of the current kubeconfig, in place of PATHs or beside them
    #[arg(long, help_heading = "A live cluster")]
    pub(super) live: bool,
    #[command(flatten)]
    pub(super) cluster: ClusterArgs,
    #[command(flatten)]
    pub(super) common: CommonArgs,
    /// Made when it is first needed, and removed when the command ends.
    #[arg(skip)]
    pub(super) temporary: OnceCell<TemporaryRecording>,
}

#[derive(Args)]
pub(super) struct ClusterArgs {
    /// Another kubeconfig than KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "A live cluster")]
    pub(super) kubeconfig: Option<PathBuf>,
    /// Another context than the current one
    #[arg(long, value_name = "NAME", help_heading = "A live cluster")]
    pub(super) context: Option<String>,
}

// Which machines, and which time, a summary is about.
#[derive(Args)]
pub(super) struct AboutArgs {
    #[command(flatten)]
    pub(super) input: InputArgs,
    #[command(flatten)]
    pub(super) machines: MachineArgs,
    #[command(flatten)]
    pub(super) times: TimeArgs,
}

#[derive(Args)]
pub(super) struct CommonArgs {
    /// The year of lines that state none
    #[arg(long, value_parser = clap::value_parser!(i32).range(1971..2200), help_heading = "Reading")]
    pub(super) year: Option<i32>,
    /// Move the times of matching files, for another zone or a skewed clock
    #[arg(long, value_name = "GLOB=±DURATION", value_parser = Shift::parse, help_heading = "Reading")]
    pub(super) shift: Vec<Shift>,
    /// Extra message rules, which take precedence over the built-in ones
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Reading")]
    pub(super) rules: Vec<PathBuf>,
    /// Use plain reads for unpacked files too
    #[arg(long, help_heading = "Reading")]
    pub(super) no_mmap: bool,
    /// Of a CI run, download every log, and not only what a diagnosis needs
    #[arg(long, help_heading = "Reading")]
    pub(super) all: bool,
    /// Change a limit: line, unpacked, ratio, files, nesting, cache or recording
    #[arg(long, value_name = "NAME=NUMBER", value_parser = Limits::parse_setting, help_heading = "Reading")]
    pub(super) limit: Vec<(Limit, u64)>,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub(super) color: Color,
    /// Show and read times in this zone, such as Europe/Prague or +05:30; JSON, CSV and pages stay in UTC
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = Zone::parse, allow_hyphen_values = true)]
    pub(super) tz: Zone,
    /// Do not mask passwords, tokens and keys
    #[arg(long)]
    pub(super) show_secrets: bool,
}

#[derive(Args)]
pub(super) struct MachineArgs {
    /// A machine, by Machine or Node name, address, instance id, CSR, MachineSet or part of a name
    #[arg(short, long = "machine", value_name = "TEXT", help_heading = "Filters")]
    pub(super) machines: Vec<String>,
}

#[derive(Args)]
pub(super) struct FilterArgs {
    #[command(flatten)]
    pub(super) machines: MachineArgs,
    /// How much to show [default: key in the explorer, otherwise lifecycle]
    #[arg(long, value_parser = one_of!(Scope), help_heading = "Filters")]
    pub(super) scope: Option<Scope>,
    /// Only these sources
    #[arg(long, value_delimiter = ',', value_parser = one_of!(Source), help_heading = "Filters")]
    pub(super) source: Vec<Source>,
    /// Only what this namespace, pod, component or file says; a leading ! hides it
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    pub(super) component: Vec<String>,
    /// Only what was written on this machine, by its pods too
    #[arg(long, value_name = "TEXT", help_heading = "Filters")]
    pub(super) on: Vec<String>,
    /// Only this level and above
    #[arg(long, value_parser = one_of!(Level), help_heading = "Filters")]
    pub(super) level: Option<Level>,
    /// Only messages that match this regex
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = "Filters")]
    pub(super) grep: Vec<String>,
    /// No messages that match this regex
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = "Filters")]
    pub(super) exclude: Vec<String>,
    #[command(flatten)]
    pub(super) times: TimeArgs,
}

#[derive(Args)]
pub(super) struct TimeArgs {
    /// From this time: RFC 3339, YYYY-MM-DD HH:MM[:SS], HH:MM[:SS] when only one day fits, or 1h before the gather
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    pub(super) since: Option<String>,
    /// Up to and including this time
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    pub(super) until: Option<String>,
    /// Five minutes either side of this time
    #[arg(long, value_name = "TIME", conflicts_with_all = ["since", "until"], help_heading = "Filters")]
    pub(super) around: Option<String>,
}

#[derive(Args)]
pub(super) struct PatternArgs {
    /// Only what is new or far more frequent than on that machine, on the healthy siblings, or before --since
    #[arg(long, value_name = "TEXT|siblings|before")]
    pub(super) against: Option<String>,
    /// The order [default: count; with --against, interest]
    #[arg(long, value_parser = one_of!(PatternOrder))]
    pub(super) sort: Option<PatternOrder>,
    #[command(flatten)]
    pub(super) filter: FilterArgs,
}

#[derive(Args)]
pub(super) struct ObjectArgs {
    /// Only these kinds, by any name that kubectl takes: pods, mcp, Machine, machines.cluster.x-k8s.io
    #[arg(long, value_delimiter = ',', help_heading = "Filters")]
    pub(super) kind: Vec<String>,
    /// Only this name, in which * stands for any text
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    pub(super) name: Option<String>,
    /// Only this namespace
    #[arg(short, long, value_name = "NS", help_heading = "Filters")]
    pub(super) namespace: Option<String>,
    /// Only what ran on this machine, or is about it
    #[arg(long, value_name = "TEXT", help_heading = "Filters")]
    pub(super) on: Vec<String>,
}

#[derive(Args)]
pub(super) struct TailArgs {
    /// Of a printed timeline, only the last entries that fit in this many lines
    #[arg(long, value_name = "LINES", help_heading = "Filters")]
    pub(super) tail: Option<usize>,
}

#[derive(Args)]
pub(super) struct ViewArgs {
    #[command(flatten)]
    pub(super) filter: FilterArgs,
    #[command(flatten)]
    pub(super) tail: TailArgs,
    /// Draw the explorer with ASCII characters only
    #[arg(long)]
    pub(super) ascii: bool,
}
