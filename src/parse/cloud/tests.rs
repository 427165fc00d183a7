use serde_json::json;

use super::*;
use crate::parse::document::{self, Syntax};

const TIME: &str = "2031-03-04T10:00:00Z";

fn record(json: &serde_json::Value) -> Record {
    parse(&document::parse(&json.to_string(), Syntax::Json).unwrap()).unwrap().unwrap()
}

fn describe(record: &Record) -> String {
    let kinds: Vec<&str> = record.entry.statements.iter().map(|says| says.kind.as_str()).collect();
    format!("{} {} [{}]", record.entry.time.clock(), record.entry.message, kinds.join(" "))
}

fn termination() -> serde_json::Value {
    json!({"eventTime": TIME, "eventName": "TerminateInstances", "eventID": "e-1",
        "userIdentity": {"arn": "arn:aws:sts::111122223333:assumed-role/ops/pat"},
        "requestParameters": {"instancesSet": {"items": [{"instanceId": "i-0abc"}]}}})
}

#[test]
fn each_provider_gives_action_target_caller_and_error() {
    let vm = "/subscriptions/s/providers/Microsoft.Compute/virtualMachines/Demo-Worker-1";
    let failure = json!({"error": {"code": "Outer", "details": [{"code": "SkuNotAvailable", "message": "none left"}]}});
    for (json, expected) in [
        (termination(), "TerminateInstances i-0abc by ops/pat [cloud-terminated]"),
        (
            json!({"eventTime": TIME, "eventName": "RunInstances", "errorCode": "Denied", "errorMessage": "no"}),
            "RunInstances failed: Denied: no [cloud-launch-error]",
        ),
        (
            json!({"time": TIME, "detail": {"instance-id": "i-0abc", "state": "stopped"}}),
            "State is stopped: i-0abc [cloud-stopped]",
        ),
        (
            json!({"eventTimestamp": TIME, "operationName": {"value": "Microsoft.Compute/virtualMachines/write"}, "caller": "app",
                "status": {"value": "Failed"}, "resourceId": vm, "properties": {"statusMessage": failure.to_string()}}),
            "virtualmachines/write Failed demo-worker-1 by app failed: SkuNotAvailable: none left [cloud-launch-error]",
        ),
        (
            json!({"time": "3/4/2031 10:00:00 AM", "operationName": "MICROSOFT.COMPUTE/VIRTUALMACHINES/DELETE",
                "resultType": "Success", "resourceId": vm}),
            "virtualmachines/delete Success demo-worker-1 [cloud-terminated]",
        ),
        (
            json!({"timestamp": TIME, "operation": {"first": true}, "protoPayload": {"methodName": "v1.compute.instances.delete",
                "resourceName": "projects/p/zones/z/instances/demo-1", "authenticationInfo": {"principalEmail": "a@x.example"}}}),
            "instances.delete began demo-1 by a@x.example [cloud-deleting]",
        ),
    ] {
        assert_eq!(describe(&record(&json)), format!("10:00:00 {expected}"));
    }
}

#[test]
fn every_wrapping_of_a_record_is_a_duplicate_of_it() {
    let wrappings = [json!({"CloudTrailEvent": termination().to_string()}), json!({"detail": termination()})];
    let (rows, _) = read_trail_csv(b"Event time,Event name,Event ID\n2031-03-04T10:00:00Z,TerminateInstances,e-1\n");
    for fingerprint in wrappings.iter().map(|json| record(json).fingerprint).chain([rows[0].1.fingerprint]) {
        assert_eq!(fingerprint, record(&termination()).fingerprint);
    }
}

#[test]
fn a_spreadsheets_dates_are_read_only_when_they_are_unambiguous() {
    let csv = |rows: &str| read_trail_csv(format!("sep=;\nEvent time;Event name;Resource name\n{rows}").as_bytes());
    let (rows, damage) =
        csv("04/03/2031 10:00:00;StopInstances;i-0abc\n13/03/2031 10:00;StopInstances;i-0abc\nsoon;x;y\n");
    assert_eq!(rows[0].1.entry.time.date(), "2031-03-04");
    assert_eq!(describe(&rows[0].1), "10:00:00 StopInstances i-0abc [cloud-stopped]");
    assert_eq!((damage[0].line, &*damage[0].reason), (4, "the row's event time is not a time"));
    let (rows, damage) = csv("04/03/2031 10:00:00;StopInstances;i-0abc\n");
    assert!(rows.is_empty() && damage[0].reason.contains("month first or day first"));
}

#[test]
fn a_markdown_fence_is_no_row() {
    let (rows, damage) = read_trail_csv(b"```csv\nEvent time,Event name\n2031-03-04T10:00:00Z,StopInstances\n```\n");
    assert!(rows.len() == 1 && damage.is_empty());
}
