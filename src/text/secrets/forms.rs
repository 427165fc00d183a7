//! The forms that a secret takes in plain text, as a table of regular expressions.
//!
//! A form is compiled and tried only on a text that holds one of its cues, and then once. So the time that masking
//! takes is linear in the length of the text.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};

use super::named::{self, is_stand_in, is_wordy, looks_random};
use super::{Secret, dumps};

struct Form {
    /// In lower case. One begins before the secret does.
    cues: &'static [&'static str],
    /// It ignores case and white space. The first group that takes part in a match is the secret.
    pattern: &'static str,
    is_secret: fn(&str) -> bool,
}

/// What the patterns share.
const PARTS: [(&str, &str); 4] = [
    // A word of a command, quoted or not.
    ("ARGUMENT", r#"(?: \\*" ([^"\\\n]+) | ' ([^'\n]+) | ([^\s"'\\-] (?:\S*[^\s"'\\,\]])?) )"#),
    // From one word of a command to a later flag, in a shell's line or in a list of arguments.
    ("LATER", r#"(?: [^\n|;]*? [\x20"'] )"#),
    // From a flag to its value.
    ("GAP", r#"(?: \\*["'] ,? \x20* | [\x20=]* )"#),
    // Quotes as JSON and HTML may spell them, however often they were escaped.
    ("QUOTE", r#"(?: \\*["'`] | &quot; | &apos; | &\#(?:34|39|x22|x27); | \\+[ux]0*22 )"#),
];

fn is_real(value: &str) -> bool {
    !is_stand_in(value)
}

const FORMS: &[Form] = &[
    // The password in an address. People do not escape the `@`, `/` or `#` in one, and digits before `/` are a port.
    Form {
        cues: &["://"],
        pattern: r#":// [^\s"/:\[]* : ( (?: \d+ [^\s"\d/?,;)\]'] | [^\s"\d] ) [^\s"]* | \d+ ) @ HOST
                  | :// [^\s"/:\[]* : ( \d+/[^\s"?]* ) @ [\w.-]+ : \d+ \b"#,
        is_secret: is_real,
    },
    Form { cues: &["://"], pattern: r"://([\w-]{20,})@", is_secret: looks_random },
    // The same without a scheme, where the context or the port shows that it is an address.
    Form {
        cues: &["proxy", "url", "uri", "dsn", "curl", "@"],
        pattern: r#"(?: (?:proxy|url|uri|dsn) QUOTE? \s*[=:\x20]\s* | \x20-x\x20* ) QUOTE? [\w.@\\-]+ : ([^\s"/] [^\s"]*) @ [a-z\d]
                  | (?: ^ | [\s="'] ) [\w.\\-]+ : ([^\s"/:=]+) @ (?: [a-z\d][\w.-]* : \d | tcp\( )"#,
        is_secret: is_real,
    },
    // Go takes a password that holds a `#`, `/` or `?` to end there, and complains of its start as a port.
    Form {
        cues: &["://", "invalid port "],
        pattern: r#":// [^\s"/:]+ : ([^\s"\\]+) QUOTE :\x20invalid | \x20port\x20 QUOTE : ([^\s"\\]+)"#,
        is_secret: |port| is_real(port) && port.contains(char::is_alphabetic),
    },
    Form {
        cues: &["authorization"],
        pattern: r#"authorization (?: QUOTE | [\s:=,>\[*] | value | => )+
                    (?: (?: basic | bearer | token | negotiate | ntlm | sharedkey | oauth | apikey | splunk ) \s+ ([\w.~+/=:%-]+)
                      | ([\w.~+/=%]{16,}) )"#,
        is_secret: |value| is_real(value) && !is_wordy(value),
    },
    Form {
        cues: &["bearer ", "basic "],
        pattern: r"\b bearer \x20 ([\w.~+/%-]{8,} =*) (?: [^=\w] | $ ) | \b basic \x20 ([a-z\d+/]{16,} =*)",
        is_secret: |token| is_real(token) && !is_wordy(token),
    },
    // Open vSwitch numbers its flows with a cookie, which has no name.
    Form {
        cues: &["cookie"],
        pattern: r#"cookie (?: QUOTE | [\x20:=,\[] | value )+ [\w.-]+ = (?: \\*" ([^"\\\n]+) | ([^\n"'\\\]]+) )"#,
        is_secret: is_real,
    },
    // Flags that mean something else to other programs.
    Form {
        cues: &["login", "sshpass", "fence_", "racadm", "mysql", "mongo", "ipmitool", "ldap", "redis-cli"],
        pattern: r"(?: \b (?: login | sshpass | fence_\w+ | racadm | mysql\w* | mongo\w* ) LATER (?-i:-p)
                     | \b ipmitool LATER (?-i:-[Pky]) | \b ldap\w+ LATER (?-i:-w) | \b redis-cli LATER -a ) GAP ARGUMENT",
        is_secret: is_real,
    },
    Form {
        cues: &["curl", "govc", "creds", "-user", "-auth"],
        pattern: r#"(?: \b (?:curl|govc) LATER -u | -- (?: [a-z-]* (?: creds | auth ) | (?: \w+- )? user ) \b ) GAP QUOTE?
                    [\w.@\\+-]+ : ([^\s"'/] [^\s"'\\]*)"#,
        is_secret: is_real,
    },
    // Passwords that a program takes from a pipe, or by their position.
    Form {
        cues: &["echo ", "printf ", "stdin", "htpasswd ", "pass:"],
        pattern: r#"\b (?:echo|printf) \x20+ (?: -\w+ \x20+ | ['"]?%s\S* \x20+ )* ARGUMENT QUOTE? \x20* \| [^\n]*? (?: -stdin | passwd | login )
                  | -stdin [^\n]*? <<< \x20* ARGUMENT
                  | \b htpasswd \x20 (?: -\w+ \x20+ )* -\w*b\w* \x20+ (?: -\w+ \x20+ )* (?: \S+ \x20+ ){1,2} ARGUMENT
                  | -pass\w* \x20+ pass: ARGUMENT"#,
        is_secret: is_real,
    },
    // Values that are known by their place: a Python client's pair, a webhook's path, and bytes as Go prints them.
    Form {
        cues: &["auth=", "/webhooks/", "uint8{", "byte{"],
        pattern: r"\b auth= \w* \( QUOTE [^,\n]* ,\x20? ARGUMENT | /webhooks/ ([\w-]+) / (?: generic | git\w+ | bitbucket )
                 | (?: pass\w* | token | key ) QUOTE? : \[\] (?: uint8 | byte ) \{ ([^}]+)",
        is_secret: is_real,
    },
    // Tokens and hashes that are known by how they begin.
    Form {
        cues: &[
            "sha256~",
            "eyj",
            "ghp_",
            "gho_",
            "ghs_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "xoxp-",
            "ya29.",
            "aizasy",
            "hvs.",
            "$6$",
            "$5$",
            "$1$",
            "$y$",
            "$2y$",
            "$2a$",
            "$2b$",
            "$apr1$",
            "hooks.slack",
        ],
        pattern: r"(?-i) (?: sha256~ | gh[pos]_ | github_pat_ | glpat- | xox[bp]- | ya29\. | AIzaSy | hvs\. ) ([\w.-]{19,} [\w-])
                 | \$ (?: [156y] | 2[aby] | apr1 ) \$ ([\w./$=]{20,})
                 | ( eyJ [\w-]{10,} \. ey [\w.-]* [\w-] )
                 | hooks\.slack\.com/services/ ([\w/]+)",
        is_secret: is_real,
    },
    // A key that was cut off has no end, and then takes all that follows. Its start may be in another entry.
    Form {
        cues: &["private key"],
        pattern: r"(?s-i) -----BEGIN\x20 [A-Z\d\x20]* PRIVATE\x20KEY [A-Z\x20]* ----- (.*? -----END [A-Z\d\x20]* ----- | .+)
                 | ([\w+/=\n\\]{2,}) -----END\x20 [A-Z\d\x20]* PRIVATE\x20KEY",
        is_secret: |key| key.contains(char::is_alphanumeric),
    },
    Form { cues: dumps::CUES, pattern: dumps::FILE, is_secret: |_| true },
    Form { cues: &["secret"], pattern: dumps::SECRET_OBJECT, is_secret: |_| true },
];

/// The last `@` that a host follows ends a password, unless it begins an image's digest.
const HOST: &str = r#"[\w.\[\]-]+ (?: :\d+ )? (?: [\s"'/,;?)\\]|:\s|:$|$ )"#;

pub(super) fn compile(pattern: &str) -> Regex {
    let pattern = PARTS.iter().fold(pattern.replace("HOST", HOST), |pattern, (name, part)| pattern.replace(name, part));
    let compiled = RegexBuilder::new(&pattern).unicode(false).case_insensitive(true).ignore_whitespace(true).build();
    #[expect(clippy::expect_used, reason = "the patterns are constants, and going on without one would leak")]
    compiled.expect("a pattern that the tests compile")
}

struct CueSearch {
    cues: AhoCorasick,
    /// For each cue, a bit for each form that it is one of. The highest bit is for names.
    forms: Vec<u32>,
}

const NAMES: u32 = 1 << 31;

static SEARCH: LazyLock<CueSearch> = LazyLock::new(|| {
    let of_forms =
        FORMS.iter().enumerate().flat_map(|(index, form)| form.cues.iter().map(move |&cue| (cue, 1 << index)));
    let all: Vec<(&str, u32)> = of_forms.chain(named::CUES.iter().map(|&cue| (cue, NAMES))).collect();
    // A cue that is found hides those inside it.
    let forms_of =
        |word: &str| all.iter().filter(|(cue, _)| word.contains(cue)).fold(0, |forms, (_, form)| forms | form);
    let cues = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(all.iter().map(|(cue, _)| cue));
    #[expect(clippy::expect_used, reason = "the cues are constants, and going on without them would leak")]
    CueSearch { cues: cues.expect("a few short words"), forms: all.iter().map(|(cue, _)| forms_of(cue)).collect() }
});

static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];

pub(super) fn prepare() {
    LazyLock::force(&SEARCH);
    LazyLock::force(&named::NAME);
    LazyLock::force(&named::OPENING);
}

pub(super) fn may_be_in(opening: &str) -> bool {
    SEARCH.cues.is_match(&opening.to_ascii_lowercase()) || kubeadmin_passwords(opening).next().is_some()
}

/// In no order, and some may overlap.
pub(super) fn secrets_in(text: &str) -> Vec<Secret> {
    // Only a search that minds case is vectorised.
    let lower = text.to_ascii_lowercase();
    let cued = SEARCH.cues.find_iter(&lower).fold(0, |forms, hit| forms | SEARCH.forms[hit.pattern().as_usize()]);
    let mut secrets = if cued & NAMES == 0 { Vec::new() } else { named::secrets_in(text) };
    for (index, form) in FORMS.iter().enumerate().filter(|(index, _)| cued & (1 << index) != 0) {
        let pattern = COMPILED[index].get_or_init(|| compile(form.pattern));
        if !pattern.is_match(text.as_bytes()) {
            continue;
        }
        for groups in pattern.captures_iter(text.as_bytes()) {
            let secret = groups.iter().skip(1).flatten().next().map(|group| group.range());
            secrets.extend(secret.filter(|secret| text.get(secret.clone()).is_some_and(form.is_secret)));
        }
    }
    secrets.extend(kubeadmin_passwords(text));
    secrets
}

/// The installer makes them of four groups of five letters and digits.
fn kubeadmin_passwords(text: &str) -> impl Iterator<Item = Secret> {
    const SHAPE: &[u8] = b"xxxxx-xxxxx-xxxxx-xxxxx";
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'-', bytes).filter_map(move |dash| {
        let start = dash.checked_sub("xxxxx".len())?;
        let end = start + SHAPE.len();
        let fits =
            |(&byte, &shape): (&u8, &u8)| if shape == b'-' { byte == b'-' } else { byte.is_ascii_alphanumeric() };
        let goes_on = |at: usize| bytes.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let has_shape = bytes.get(start..end)?.iter().zip(SHAPE).rev().all(fits);
        (has_shape && !goes_on(start.wrapping_sub(1)) && !goes_on(end) && looks_random(&text[start..end]))
            .then_some(start..end)
    })
}
