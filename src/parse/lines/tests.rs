use proptest::prelude::*;

use super::*;
use crate::seeded;
use crate::text::split_lines;

fn format(dialect: Dialect, bytes: &[u8]) -> LogFormat {
    let now = Timestamp::parse("2031-03-04 12:00").unwrap();
    let mut sample = Sample::default();
    sample.add(bytes, dialect);
    LogFormat::plain(dialect, sample.has_headers, now)
}

/// `clock level message` for each entry.
fn read(dialect: Dialect, text: &str) -> Vec<String> {
    let mut entries = Vec::new();
    Scan::new(&format(dialect, text.as_bytes()), text.as_bytes(), 0).all(|found| {
        assert_eq!(found.time.date(), "2031-03-04", "{text}");
        let message = decode(found.raw, dialect).message;
        entries.push(format!("{} {} {message}", found.time.precise_clock(), found.envelope.level));
    });
    entries
}

#[test]
fn each_envelope_gives_time_level_and_message() {
    use Dialect::{BuildLog, Container, Journal, Pasted};
    for (dialect, line, expected) in [
        (Container, "2031-03-04T10:00:00.5Z W0304 09:00:00.000001       1 a.go:1] hi", "10:00:00.500 warning hi"),
        (Container, "2031-03-04T11:00:00+01:00 stderr F E0304 10:00:00.000001 1 a.go:1] hi", "10:00:00 error hi"),
        (Container, "F0304 10:00:00.250000 1 a.go:1] hi", "10:00:00.250 error hi"),
        (Container, "2031/03/04 10:00:00 hi", "10:00:00 info hi"),
        (Container, "2031-03-04T10:00:00Z 2031-03-04T10:00:00.000Z\tERROR\tctl\thi", "10:00:00 error ctl\thi"),
        (Container, "2031-03-04 10:00:00.000000 W | etcd: hi", "10:00:00 warning etcd: hi"),
        (Container, r#"time="2031-03-04T10:00:00Z" level=debug msg="a \"b\"" id=1"#, r#"10:00:00 debug a "b" id=1"#),
        (
            Container,
            r#"{"level":"warn","ts":1930384800.5}"#,
            r#"10:00:00.500 warning {"level":"warn","ts":1930384800.5}"#,
        ),
        (Container, "2031-03-04T10:00:00Z Error is only a word here", "10:00:00 info Error is only a word here"),
        (Pasted, "> I0304 10:00:00.000000 1 a.go:1] hi", "10:00:00 info hi"),
        (
            Journal,
            "Mar 04 10:00:00.250000 h.example kubelet[7]: E0304 10:00:00.2 7 a.go:1] hi",
            "10:00:00.250 error hi",
        ),
        (Journal, "Mar  4 10:00:00 h kernel: hi", "10:00:00 info hi"),
        (Journal, "2031-03-04T10:00:00+0000 h systemd[1]: hi", "10:00:00 info hi"),
        (BuildLog, "INFO[2031-03-04T10:00:00Z] hi", "10:00:00 info hi"),
        (BuildLog, "Mar  4 10:00:00.250: INFO: hi", "10:00:00.250 info hi"),
    ] {
        assert_eq!(read(dialect, line), [expected], "{line}");
    }
}

#[test]
fn a_line_without_a_header_continues_only_within_a_second() {
    let log = "2031-03-04T10:00:00Z E0304 10:00:00.0 1 a.go:1] oops\r\n\
               2031-03-04T10:00:00.9Z \tstatus code: 400\r\n\
               no time at all\r\n\
               2031-03-04T10:00:05Z later\r\n";
    let expected = ["10:00:00 error oops\n\tstatus code: 400\nno time at all", "10:00:05 info later"];
    assert_eq!(read(Dialect::Container, log), expected);
}

#[test]
fn partial_lines_are_joined_and_banners_are_not_entries() {
    let log = "2031-03-04T10:00:00Z stdout P ab\n2031-03-04T10:00:03Z stdout F cd\n2031-03-04T10:00:03Z stdout F ef\n";
    assert_eq!(read(Dialect::Container, log), ["10:00:00 info abcd", "10:00:03 info ef"]);
    let journal = "-- Logs begin at Tue 2031-03-04 09:00:00 UTC. --\nMar 04 10:00:00 h a[1]: x\n-- Reboot --\n";
    assert_eq!(read(Dialect::Journal, journal), ["10:00:00 info x"]);
}

#[test]
fn a_console_is_timed_by_the_clock_that_it_mentions() {
    let console = b"[    0.000000] Linux\n[    2.000000] rtc: setting system clock to 2031-03-04T10:00:02 UTC\n";
    let (times, anchored) = console_times(console, Timestamp::EPOCH, Years::recent());
    assert_eq!((times[&0].date_and_clock(), anchored), ("2031-03-04 10:00:00".to_owned(), true));
}

fn any_log() -> impl Strategy<Value = String> {
    let line = (0..7, 0..4, "(needle|[a-z {}\"]{0,9})").prop_map(|(form, second, text)| match form {
        0 => format!("2031-03-04T10:00:0{second}Z I0304 10:00:00.000000 1 a.go:1] {text}\n"),
        1 => format!("2031-03-04T10:00:0{second}.5Z {text}\r\n"),
        2 => format!("2031-03-04T10:00:0{second}Z stdout P {text}\n"),
        3 => format!("E0304 10:00:0{second}.000000 1 a.go:1] {text}\n"),
        4 => "\n".to_owned(),
        _ => format!("{text}\n"),
    });
    prop::collection::vec(line, 0..30).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_line_is_in_exactly_one_entry(log in any_log()) {
        let (bytes, mut owners) = (log.as_bytes(), vec![0; log.len()]);
        Scan::new(&format(Dialect::Container, bytes), bytes, 0).all(|found| {
            let lines = decode(found.raw, Dialect::Container).lines;
            (found.line..found.line + lines).for_each(|line| owners[line as usize] += 1);
        });
        for (number, (_, line)) in split_lines(bytes).enumerate().filter(|(_, (_, line))| !line.trim_ascii().is_empty()) {
            prop_assert_eq!(owners[number], 1, "{}", String::from_utf8_lossy(line));
        }
    }

    #[test]
    fn a_glance_never_passes_over_an_entry_of_the_period(
        lines in prop::collection::vec((0..9, prop::sample::select(&["Z", "Z", "Z", "+00:04", "-00:04"][..]), any::<bool>()), 1..6),
        minute in 0..9,
    ) {
        let line = |&(minute, zone, is_timed): &(i32, &str, bool)| {
            if is_timed { format!("2031-03-04T10:0{minute}:30{zone} text\n") } else { "no time here\n".to_owned() }
        };
        let log: String = lines.iter().map(line).collect();
        let (bytes, format) = (log.as_bytes(), format(Dialect::Container, log.as_bytes()));
        let period = crate::time::Period::at(Timestamp::parse(&format!("2031-03-04T10:0{minute}:30Z")).unwrap());
        if let Some(count) = lines_if_outside(bytes, &format, period) {
            let mut times = Vec::new();
            Scan::new(&format, bytes, 0).all(|found| times.push(found.time));
            prop_assert!(!times.iter().any(|&time| period.contains(time)));
            prop_assert_eq!(count as usize, lines.len());
        }
    }

    #[test]
    fn a_search_finds_the_same_entries_as_a_full_scan(log in any_log()) {
        let (bytes, format) = (log.as_bytes(), format(Dialect::Container, log.as_bytes()));
        let needles = crate::text::searcher(["needle"]).unwrap();
        let (mut scanned, mut searched) = (Vec::new(), Vec::new());
        Scan::new(&format, bytes, 0).all(|found| scanned.extend(needles.is_match(found.raw).then_some((found.time, found.line, found.raw))));
        Scan::new(&format, bytes, 0).hits(&needles, |found| searched.push((found.time, found.line, found.raw)));
        prop_assert_eq!(scanned, searched);
    }
}
