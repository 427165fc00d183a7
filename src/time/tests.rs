use super::*;

fn at(text: &str) -> Timestamp {
    Timestamp::parse(text).unwrap()
}

#[test]
fn reads_each_spelling_of_one_instant() {
    for text in [
        "2031-03-04T10:00:00.5Z",
        "2031-03-04T12:00:00.500+02:00",
        "2031-03-04 05:00:00.5 -0500",
        "2031/03/04 10:00:00,5",
        "2031-03-04T10:00:00.5000000009Z",
    ] {
        assert_eq!(at(text).to_string(), "2031-03-04T10:00:00.500000000Z", "{text}");
    }
}

#[test]
fn refuses_impossible_times() {
    for text in ["0001-01-01T00:00:00Z", "2031-02-30T00:00:00Z", "2031-03-04T24:00:00Z", "2031-03-04", ""] {
        assert_eq!(Timestamp::parse(text), None, "{text}");
    }
}

#[test]
fn trimmed_zeros_compare_as_numbers() {
    assert!(at("2031-03-04T10:00:00.5Z") < at("2031-03-04T10:00:00.51Z"));
    assert!(at("2031-03-04T10:00:00Z") < at("2031-03-04T10:00:00.000000001Z"));
}

#[test]
fn years_roll_over_and_respect_leap_days() {
    let date = |month, day| Yearless { month, day, of_day: Span::ZERO };
    let gathered = Years::around(at("2031-01-02 00:00"));
    assert_eq!(gathered.place(date(12, 31)), Some(at("2030-12-31 00:00")));
    assert_eq!(gathered.place(date(1, 9)), Some(at("2031-01-09 00:00")));
    assert_eq!(gathered.place(date(2, 29)), Some(at("2028-02-29 00:00")));
    let stated = Years::starting(2019, date(12, 30));
    assert_eq!(stated.place(date(12, 29)), Some(at("2019-12-29 00:00")));
    assert_eq!(stated.place(date(1, 1)), Some(at("2020-01-01 00:00")));
    assert_eq!(Years::starting(2019, date(2, 1)).place(date(11, 1)), Some(at("2019-11-01 00:00")));
}

#[test]
fn a_bare_clock_needs_one_day() {
    let night = Period { from: at("2031-03-04 23:00"), until: at("2031-03-05 01:00") };
    assert_eq!(parse_typed("0:30", night, super::Zone::Utc), Ok(at("2031-03-05 00:30")));
    assert_eq!(parse_typed("23:30:05", night, super::Zone::Utc), Ok(at("2031-03-04 23:30:05")));
    let week = Period { until: at("2031-03-09 01:00"), ..night };
    assert!(parse_typed("00:30", week, super::Zone::Utc).unwrap_err().contains("2031-03-09 00:30"));
    assert!(parse_typed("noon", week, super::Zone::Utc).is_err());
}

#[test]
fn spans_read_and_print() {
    for (text, shown) in [("20s", "20s"), ("-1h30m", "-1h30m"), ("164s", "2m44s"), ("0.119s", "119ms"), ("3d", "3d00h")]
    {
        assert_eq!(Span::parse(text).unwrap().to_string(), shown);
    }
    assert_eq!(Span::parse("1m0.63s").unwrap().offset(), "+60.6s");
    for text in ["", "5", "s", "1x", "-"] {
        assert_eq!(Span::parse(text), None, "{text}");
    }
}

#[test]
fn regional_dates_keep_both_readings() {
    let both = grammar::regional("3/4/2031 1:05:00 PM").unwrap();
    assert_eq!([both.month_first, both.day_first], [Some(at("2031-03-04 13:05")), Some(at("2031-04-03 13:05"))]);
    let dotted = grammar::regional("04.03.2031 09:05").unwrap();
    assert_eq!([dotted.month_first, dotted.day_first], [None, Some(at("2031-03-04 09:05"))]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn the_kubelets_layout_reads_as_any_other(text in "20[0-9]{2}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-6][0-9]:[0-6][0-9][.][0-9]{8}[0-9:/]Z") {
        let whole = grammar::date_time(text.as_bytes()).ok().filter(|(rest, _)| rest.is_empty());
        proptest::prop_assert_eq!(grammar::kubelet_time(text.as_bytes()), whole);
    }

    #[test]
    fn klogs_usual_layout_reads_as_any_other(text in "[01][0-9][0-3][0-9] [0-2][0-9]:[0-6][0-9]:[0-6][0-9][.][0-9]{6}") {
        let read = |text: String| grammar::klog_time(text.as_bytes()).ok().map(|(_, time)| time);
        proptest::prop_assert_eq!(read(format!("{text} ")), read(format!("{text}0 ")));
    }
}
